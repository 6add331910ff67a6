#include "probe/ledger/process_state.hpp"

namespace peakmark::probe {

constexpr unsigned kOffsetBits = 15;

bool BlockSizes::add_leaf(void*& leaf, std::size_t bytes) {
  const Locked locked(growth_lock_);
  if (leaf == nullptr) store(leaf, arena.take(bytes));
  return leaf != nullptr;
}

BlockSizes::Region* BlockSizes::region_for(std::uintptr_t address) {
  const std::size_t index = region_index(address);
  if (Region* const region = load(regions_[index])) return region;
  const Locked locked(growth_lock_);
  if (regions_[index] == nullptr) {
    store(regions_[index], static_cast<Region*>(map_sparse(sizeof(Region), 3 * page_bytes())));
  }
  return regions_[index];
}

bool BlockSizes::add_small_leaf(std::uintptr_t address, std::size_t cell_bytes) {
  Region* const region = region_for(address);
  const std::size_t cells = 1U << (kSmallLeafBits - small_granule_bits);
  return region != nullptr && add_leaf(small_leaf(*region, address), cells * cell_bytes);
}

template <class Table>
BlockSizes::WideCell* BlockSizes::cell_for(Table& table, std::uintptr_t address) {
  if (WideCell* const cell = table.cell(address)) return cell;
  add_leaf(table.leaf(address), Table::kLeafCells * sizeof(WideCell));
  return table.cell(address);
}

bool BlockSizes::put_wide(std::uintptr_t address, Block value) {
  Region* const region = region_for(address);
  if (region == nullptr) return false;
  const bool is_large = value.bytes >> decltype(Region::large)::kGranuleBits != 0;
  WideCell* const cell =
      is_large ? cell_for(region->large, address) : cell_for(region->medium, address);
  if (cell == nullptr) return false;
  const bool is_listed = settings.has_stacks && value.bytes >= record::kListedBlockBytes;
  cell->site = value.site;
  cell->extent =
      is_listed ? process.extents.add({address & ~kCopyBit, value.bytes, value.site, Memory::heap})
                : 0;
  store(cell->bytes_and_offset, value.bytes << kOffsetBits | address % (1U << kOffsetBits));
  return true;
}

BlockSizes::WideCell* BlockSizes::find_wide(std::uintptr_t address) {
  Region* const region = load(regions_[region_index(address)]);
  if (region == nullptr) return nullptr;
  const auto holds_it = [address](const WideCell* cell) {
    const std::uint64_t packed = cell == nullptr ? 0 : load(cell->bytes_and_offset);
    return packed != 0 && (packed ^ address) % (1U << kOffsetBits) == 0;
  };
  WideCell* cell = region->medium.cell(address);
  if (!holds_it(cell)) cell = region->large.cell(address);
  return holds_it(cell) ? cell : nullptr;
}

[[gnu::flatten]] Block BlockSizes::take_wide(std::uintptr_t address) {
  WideCell* const cell = find_wide(address);
  if (cell == nullptr) return {};
  const Block block{.bytes = cell->bytes_and_offset >> kOffsetBits, .site = cell->site};
  record_file.note_release({address & ~kCopyBit, block.bytes, block.site, Memory::heap});
  process.extents.remove(cell->extent);
  store(cell->bytes_and_offset, 0);
  return block;
}

}  // namespace peakmark::probe
