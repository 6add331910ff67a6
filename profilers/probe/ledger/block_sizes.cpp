#include "probe/ledger/block_sizes.hpp"

#include <algorithm>

#include "probe/base/arena.hpp"
#include "probe/base/settings.hpp"
#include "probe/ledger/extents.hpp"

namespace peakmark::probe {
namespace {

constexpr unsigned kOffsetBits = 15;

constinit Lock growth_lock;

bool add_leaf(void*& leaf, std::size_t bytes) {
  const Locked locked(growth_lock);
  if (leaf == nullptr) store(leaf, arena.take(bytes));
  return leaf != nullptr;
}

}  // namespace

BlockSizes::Region* BlockSizes::region_for(std::uintptr_t address) {
  const std::size_t index = region_index(address);
  if (Region* const region = load(regions_[index])) return region;
  const Locked locked(growth_lock);
  if (regions_[index] == nullptr) {
    used_pages_[index / kRegionsPerPage] = true;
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
bool BlockSizes::put_in(Table& table, std::uintptr_t address, Block value) {
  constexpr std::size_t kCells = 1U << (Table::kLeafBits - Table::kGranuleBits);
  void*& leaf = table.leaves[static_cast<std::uint32_t>(address) >> Table::kLeafBits];
  if (load(leaf) == nullptr && !add_leaf(leaf, kCells * sizeof(WideCell))) return false;
  WideCell& cell = static_cast<WideCell*>(leaf)[(address >> Table::kGranuleBits) % kCells];
  const bool is_listed = settings.has_stacks && value.bytes >= record::kListedBlockBytes;
  cell.site = value.site;
  cell.extent =
      is_listed ? extents.add({address, value.bytes, value.site, record::Memory::heap}) : 0;
  store(cell.bytes_and_offset, value.bytes << kOffsetBits | address % (1U << kOffsetBits));
  return true;
}

template <class Table>
Block BlockSizes::take_from(Table& table, std::uintptr_t address) {
  constexpr std::size_t kCells = 1U << (Table::kLeafBits - Table::kGranuleBits);
  void* const leaf = load(table.leaves[static_cast<std::uint32_t>(address) >> Table::kLeafBits]);
  if (leaf == nullptr) return {};
  WideCell& cell = static_cast<WideCell*>(leaf)[(address >> Table::kGranuleBits) % kCells];
  const std::uint64_t packed = load(cell.bytes_and_offset);
  if (packed == 0 || (packed ^ address) % (1U << kOffsetBits) != 0) return {};
  const Block block{.bytes = packed >> kOffsetBits, .site = cell.site};
  if (cell.extent != 0) extents.remove(cell.extent);
  store(cell.bytes_and_offset, 0);
  return block;
}

bool BlockSizes::put_wide(std::uintptr_t address, Block value) {
  Region* const region = region_for(address);
  if (region == nullptr) return false;
  return value.bytes >> decltype(Region::large)::kGranuleBits == 0
             ? put_in(region->medium, address, value)
             : put_in(region->large, address, value);
}

Block BlockSizes::take_wide(std::uintptr_t address) {
  Region* const region = load(regions_[region_index(address)]);
  if (region == nullptr) return {};
  const Block medium = take_from(region->medium, address);
  return medium.bytes != 0 ? medium : take_from(region->large, address);
}

void BlockSizes::reset() {
  growth_lock = {};
  for (std::size_t page = 0; page < used_pages_.size(); ++page) {
    if (used_pages_[page]) std::fill_n(&regions_[page * kRegionsPerPage], kRegionsPerPage, nullptr);
  }
}

}  // namespace peakmark::probe
