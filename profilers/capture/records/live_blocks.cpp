#include "capture/records/live_blocks.hpp"

#include <algorithm>

#include "capture/records/entries.hpp"

namespace peakmark {
namespace {

constexpr std::int64_t kAddressSpaceBytes = 1LL << 57;

void add_tallies(const record::Tallies& tallies, LiveBlocks& blocks) {
  std::vector<std::int64_t>& bytes = blocks.heap_bytes;
  bytes.resize(std::max(bytes.size(), tallies.first_site + tallies.of.size()));
  blocks.histories.resize(std::max(blocks.histories.size(), bytes.size()));
  for (std::size_t site = tallies.first_site; const record::Tally& tally : tallies.of) {
    require(tally.live_bytes > -kAddressSpaceBytes && tally.live_bytes < kAddressSpaceBytes);
    std::int64_t& allocated = blocks.histories[site].allocated_bytes;
    require(tally.allocated_bytes >= 0 && tally.allocated_bytes < kMostRecordedValue - allocated);
    allocated += tally.allocated_bytes;
    require(std::abs(bytes[site++] += tally.live_bytes) < kMostRecordedValue);
  }
}

void read_blocks(std::istream& file, LiveBlocks& blocks) {
  require(read_exactly(file, &blocks.header, sizeof blocks.header));
  require(blocks.header.magic == record::kMagic);
  std::vector<bool> is_heap = {false};
  for_each_entry(file, blocks.header, [&](record::Kind kind, std::string_view body) {
    if (kind == record::Kind::site) {
      const auto site = body_in<record::Site>(body);
      is_heap.push_back(site.memory == Memory::heap);
      blocks.histories.resize(std::max(blocks.histories.size(), is_heap.size()));
      if (site.memory == Memory::heap || site.memory == Memory::mapped)
        blocks.histories[is_heap.size() - 1].highest_bytes = site.highest_bytes;
    } else if (kind == record::Kind::tallies) {
      const auto tallies = body_in<record::Tallies>(body);
      require(tallies.first_site < is_heap.size());
      add_tallies(tallies, blocks);
    } else if (kind == record::Kind::extents) {
      std::ranges::copy_if(body_in<record::Extents>(body).of, std::back_inserter(blocks.extents),
                           [](const record::Extent& extent) { return extent.bytes != 0; });
    }
  });
  blocks.heap_bytes.resize(is_heap.size());
  for (std::size_t site = 0; site < is_heap.size(); ++site) {
    std::int64_t& bytes = blocks.heap_bytes[site];
    // The first site has the blocks with no stack.
    bytes = is_heap[site] || site == 0 ? std::max<std::int64_t>(bytes, 0) : 0;
  }
  // A running program may name a site that it added after the reading began.
  const auto check = [&](record::Extent& extent) {
    require(extent.address < kAddressSpaceBytes && extent.bytes < kAddressSpaceBytes);
    if (extent.site >= is_heap.size()) extent.site = 0;
  };
  std::ranges::for_each(blocks.extents, check);
  check(blocks.header.releases.latest);
  std::ranges::sort(blocks.extents, {}, &record::Extent::address);
}

}  // namespace

std::optional<LiveBlocks> read_live_blocks(std::istream& file) {
  LiveBlocks blocks;
  try {
    read_blocks(file, blocks);
  } catch (const DamagedRecord&) {
    return std::nullopt;
  }
  return blocks;
}

}  // namespace peakmark
