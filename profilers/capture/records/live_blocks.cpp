#include "capture/records/live_blocks.hpp"

#include <algorithm>

#include "capture/records/entries.hpp"

namespace peakmark {
namespace {

constexpr std::int64_t kAddressSpaceBytes = 1LL << 57;

void make_room(std::uint32_t site, LiveBlocks& blocks) {
  if (site < blocks.heap_bytes.size()) return;
  require(site <= record::kMaxSite);
  blocks.heap_bytes.resize(site + 1);
  if (!blocks.histories.empty()) blocks.histories.resize(site + 1);
}

void add_tally(const record::Tally& tally, LiveBlocks& blocks) {
  make_room(tally.site, blocks);
  require(tally.live_bytes > -kAddressSpaceBytes && tally.live_bytes < kAddressSpaceBytes);
  require(std::abs(blocks.heap_bytes[tally.site] += tally.live_bytes) < kMostRecordedValue);
  if (blocks.histories.empty()) return;
  std::int64_t& allocated = blocks.histories[tally.site].allocated_bytes;
  require(tally.allocated_bytes >= 0 && tally.allocated_bytes < kMostRecordedValue - allocated);
  allocated += tally.allocated_bytes;
}

void add_total(const record::SiteTotal& total, LiveBlocks& blocks) {
  make_room(total.site, blocks);
  if (!blocks.histories.empty() &&
      (total.memory == Memory::heap || total.memory == Memory::mapped)) {
    blocks.histories[total.site].highest_bytes = total.highest_bytes;
  }
}

void read_blocks(std::istream& file, LiveBlocks& blocks) {
  require(read_exactly(file, &blocks.header, sizeof blocks.header));
  require(blocks.header.magic == record::kMagic);
  make_room(0, blocks);
  std::vector<std::uint32_t> other_sites;
  for_each_entry(file, blocks.header, [&](record::Kind kind, std::string_view body) {
    if (kind == record::Kind::site_totals) {
      for (const record::SiteTotal& total : body_in<record::SiteTotals>(body).of) {
        add_total(total, blocks);
        if (total.site != 0 && total.memory != Memory::heap) other_sites.push_back(total.site);
      }
    } else if (kind == record::Kind::tallies) {
      for (const record::Tally& tally : body_in<record::Tallies>(body).of) add_tally(tally, blocks);
    } else if (kind == record::Kind::small_tallies) {
      auto [site, tallies] = body_in<record::SmallTallies>(body);
      for (const record::SmallTally& tally : tallies) add_tally(tally.widened(site++), blocks);
    } else if (kind == record::Kind::extents) {
      std::ranges::copy_if(body_in<record::Extents>(body).of, std::back_inserter(blocks.extents),
                           [](const record::Extent& extent) { return extent.bytes != 0; });
    }
  });
  for (const std::uint32_t site : other_sites) blocks.heap_bytes[site] = 0;
  for (std::int64_t& bytes : blocks.heap_bytes) bytes = std::max<std::int64_t>(bytes, 0);
  // A running program may name a site that it added after the reading began.
  const auto check = [&](record::Extent& extent) {
    require(extent.address < kAddressSpaceBytes && extent.bytes < kAddressSpaceBytes);
    if (extent.site >= blocks.heap_bytes.size()) extent.site = 0;
  };
  std::ranges::for_each(blocks.extents, check);
  check(blocks.header.releases.latest);
  std::ranges::sort(blocks.extents, {}, &record::Extent::address);
}

}  // namespace

std::optional<LiveBlocks> read_live_blocks(std::istream& file, bool with_histories) {
  LiveBlocks blocks;
  if (with_histories) blocks.histories.resize(1);
  try {
    read_blocks(file, blocks);
  } catch (const DamagedRecord&) {
    return std::nullopt;
  }
  return blocks;
}

}  // namespace peakmark
