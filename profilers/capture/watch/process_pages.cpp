#include "capture/watch/process_pages.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "capture/watch/page_map.hpp"

namespace peakmark {
namespace {

using AreaKind = MemoryArea::Kind;

std::int64_t take(std::int64_t wanted, std::int64_t& from) {
  const std::int64_t taken = std::clamp<std::int64_t>(wanted, 0, from);
  from -= taken;
  return taken;
}

std::int64_t scaled(std::int64_t bytes, std::int64_t part, std::int64_t whole) {
  if (part >= whole) return bytes;
  return static_cast<std::int64_t>(static_cast<double>(bytes) * static_cast<double>(part) /
                                   static_cast<double>(whole));
}

/// A stretch of one area that has one holder.
struct Piece {
  std::uint64_t begin;
  std::uint64_t end;
  const MemoryArea* area;
  Pages* holder;
};

Holding holding_of(AreaKind kind) {
  switch (kind) {
    case AreaKind::thread_arena: return Holding::arena_slack;
    case AreaKind::stack: return Holding::thread_stacks;
    case AreaKind::static_data: return Holding::static_data;
    case AreaKind::written_file: return Holding::written_file;
    default: return Holding::slack;
  }
}

/// The probe strikes a block off before the allocator gives its pages back.
void add_latest_release(LiveBlocks& blocks, std::int64_t since_ns) {
  const record::Releases& releases = blocks.header.releases;
  const record::Extent& latest = releases.latest;
  const auto overlaps = [&](const record::Extent& extent) {
    return extent.address < latest.address + latest.bytes &&
           latest.address < extent.address + extent.bytes;
  };
  const bool is_recent = releases.is_moving != 0 || releases.latest_ns > since_ns;
  if (!is_recent || latest.site == 0 || std::ranges::any_of(blocks.extents, overlaps)) return;
  blocks.extents.insert(
      std::ranges::upper_bound(blocks.extents, latest.address, {}, &record::Extent::address),
      latest);
  if (latest.memory == Memory::heap)
    blocks.heap_bytes[latest.site] += static_cast<std::int64_t>(latest.bytes);
}

/// For a site that add_sites has listed.
SitePages& site_of(const record::Extent& extent, ProcessPages& pages) {
  return *std::ranges::lower_bound(pages.sites, extent.site, {}, &SitePages::number);
}

void add_sites(const LiveBlocks& blocks, ProcessPages& pages) {
  std::vector<bool> is_listed(blocks.heap_bytes.begin(), blocks.heap_bytes.end());
  for (const record::Extent& extent : blocks.extents) is_listed[extent.site] = true;
  const record::Releases& releases = blocks.header.releases;
  if (releases.is_moving != 0) is_listed[releases.latest.site] = true;
  pages.sites.reserve(std::count(is_listed.begin(), is_listed.end(), true));
  for (std::uint32_t site = 0; site < is_listed.size(); ++site) {
    if (is_listed[site])
      pages.sites.push_back({.number = site, .requested_bytes = as_bytes(blocks.heap_bytes[site])});
  }
  for (const record::Extent& extent : blocks.extents) {
    SitePages& site = site_of(extent, pages);
    site.memory = extent.memory == Memory::heap ? Memory::heap : Memory::mapped;
    site.listed_bytes = as_bytes(site.listed_bytes + static_cast<std::int64_t>(extent.bytes));
    site.requested_bytes = std::max(site.requested_bytes, site.listed_bytes);
  }
}

std::vector<Piece> cut_into_pieces(const std::vector<MemoryArea>& areas,
                                   const std::vector<record::Extent>& extents,
                                   ProcessPages& pages) {
  std::vector<Piece> pieces;
  auto extent = extents.begin();
  for (const MemoryArea& area : areas) {
    for (std::uint64_t at = area.begin, end = 0; at < area.end; at = end) {
      while (extent != extents.end() && extent->address + extent->bytes <= at) ++extent;
      const bool is_listed = extent != extents.end() && extent->address <= at;
      end = extent == extents.end()
                ? area.end
                : std::min(area.end, extent->address + (is_listed ? extent->bytes : 0));
      if (area.kind != AreaKind::shared) {
        pieces.push_back(
            {at, end, &area,
             is_listed ? &site_of(*extent, pages).listed : &pages.rest[holding_of(area.kind)]});
      } else if (is_listed) {
        pages.site_of_file.emplace(area.file, extent->site);
      }
    }
  }
  return pieces;
}

/// A reservation may be terabytes, so the smallest areas go first. Those that it cannot afford to
/// walk share what has not been found.
bool count_pages(std::vector<Piece> pieces, const Running& process) {
  constexpr std::int64_t kAffordableBytes = 16LL << 30;
  const std::int64_t held = process.memory.anon_bytes + process.memory.swap_bytes;
  std::ranges::stable_sort(pieces, {},
                           [](const Piece& one) { return one.area->end - one.area->begin; });
  PageMap map(process.memory.thread_id);
  std::int64_t left = kAffordableBytes + 4 * held;
  Pages found;
  std::int64_t passed_over = 0;
  std::vector<Piece> unwalked;
  for (const Piece& piece : pieces) {
    const auto bytes = static_cast<std::int64_t>(piece.end - piece.begin);
    if (bytes > left || (piece.area->kind == AreaKind::written_file && !piece.area->is_writable)) {
      if (!piece.area->is_writable) continue;
      passed_over += bytes;
      unwalked.push_back(piece);
      continue;
    }
    left -= bytes;
    Pages counted;
    const auto count = [&](PageMap::Page page, std::int64_t size) {
      if (page == PageMap::Page::own) counted.own += size;
      if (page == PageMap::Page::shared_with_forks) counted.shared += size;
    };
    if (!map.walk(piece.begin, piece.end, piece.area->end, count)) return false;
    *piece.holder += counted;
    found += counted;
  }
  for (const Piece& piece : unwalked) {
    piece.holder->own += scaled(as_bytes(held - found.total()),
                                static_cast<std::int64_t>(piece.end - piece.begin), passed_over);
  }
  return found.total() != 0;
}

template <class Visit>
void for_each_count(ProcessPages& pages, Visit visit) {
  for (SitePages& site : pages.sites) visit(site.listed);
  for (auto& [kind, count] : pages.rest) visit(count);
}

/// Pages that were only read, and those that came during the walk, are not in the sample's count.
/// Returns what is still too much.
std::int64_t fit_to_sample(ProcessPages& pages) {
  const std::int64_t held = pages.process.memory.anon_bytes + pages.process.memory.swap_bytes;
  Pages found;
  for_each_count(pages, [&](Pages& one) { found += one; });
  for_each_count(pages, [&](Pages& one) {
    one.shared = scaled(one.shared, as_bytes(held - found.own), found.shared);
  });
  return as_bytes(found.own - held);
}

/// Takes from the anonymous pages that are in no extent.
std::int64_t take_unlisted(std::int64_t wanted, ProcessPages& pages) {
  Pages& slack = pages.rest[Holding::slack];
  const std::int64_t taken = take(wanted, slack.own);
  return taken + take(wanted - taken, slack.shared);
}

/// Shares out the pages that are in no large block or mapping of the program's.
void explain_unlisted(const record::Header& header, std::int64_t in_flux_bytes,
                      ProcessPages& pages) {
  Pages& slack = pages.rest[Holding::slack];
  // The kernel joins an area of the allocator's or the probe's to a module's zeroed data if they
  // happen to touch, so what those need and the rest cannot give comes from there.
  std::int64_t probe_bytes = pages.process.memory.anon_bytes - pages.process.anon_bytes;
  probe_bytes -= take(probe_bytes, slack.own);
  take(probe_bytes, pages.rest[Holding::static_data].own);

  const Pages arenas = std::exchange(pages.rest[Holding::arena_slack], {});
  const bool is_in_arenas = arenas.total() > slack.total();
  slack += arenas;
  std::int64_t small_bytes = 0;
  for (const SitePages& site : pages.sites) small_bytes += site.requested_bytes - site.listed_bytes;
  const std::int64_t resident = take_unlisted(small_bytes, pages);
  for (SitePages& site : pages.sites) {
    site.small_bytes = scaled(site.requested_bytes - site.listed_bytes, resident, small_bytes);
  }
  if (header.releases.is_moving != 0) {
    const record::Extent& moving = header.releases.latest;
    site_of(moving, pages).listed.own += take(static_cast<std::int64_t>(moving.bytes), slack.own);
  }
  pages.rest[Holding::unseen].own += take(in_flux_bytes, slack.own);
  if (pages.process.is_fork) {
    // Beyond what its own blocks can have left behind, they are copies of its parent's pages.
    const record::Level& heap = header.levels[Memory::heap];
    const std::int64_t most = as_bytes(heap.peak_bytes) - as_bytes(heap.held_bytes) + resident / 2;
    pages.rest[Holding::inherited] = {take(slack.own - most, slack.own),
                                      std::exchange(slack.shared, 0)};
  }
  if (is_in_arenas) std::swap(slack, pages.rest[Holding::arena_slack]);
}

}  // namespace

std::optional<ProcessPages> find_pages(const Running& process, std::int64_t settled_ns,
                                       bool with_histories) {
  constexpr std::int64_t kUnmappingNs = 50 * kMillisecondNs;
  const std::int64_t since_ns = std::max(now_ns() - kUnmappingNs, settled_ns);
  ProcessPages pages{process};
  std::optional<LiveBlocks> blocks;
  if (process.live != nullptr) blocks = process.live->read_blocks(with_histories);
  pages.has_sites = blocks.has_value();
  if (pages.has_sites) {
    add_latest_release(*blocks, since_ns);
    add_sites(*blocks, pages);
    pages.histories = std::move(blocks->histories);
    pages.heap_bytes = as_bytes(blocks->header.levels[Memory::heap].held_bytes);
    for (const Memory memory : kMemories)
      pages.peak_bytes[memory] = blocks->header.levels[memory].peak_bytes;
  } else {
    blocks.emplace();
  }
  std::vector<MemoryArea> areas =
      parse_memory_areas(read_proc_file(process.memory.thread_id, "maps"));
  part_from_static_data(areas);
  // The files give a part of the truth once the process has begun to end.
  if (!count_pages(cut_into_pieces(areas, blocks->extents, pages), process) ||
      !process.is_still_there()) {
    return std::nullopt;
  }
  // A block that came, or took another's place, after the record was read would pass for slack.
  std::int64_t in_flux_bytes = fit_to_sample(pages);
  if (pages.has_sites) {
    in_flux_bytes += as_bytes(bytes_in(process.live->header->releases.total_bytes) -
                              as_bytes(blocks->header.releases.total_bytes));
  }
  explain_unlisted(blocks->header, in_flux_bytes, pages);
  return pages;
}

RssBreakdown breakdown_of(const ProcessPages& pages, double seconds) {
  const Running& process = pages.process;
  RssBreakdown parts{.pid = process.live->id.pid, .seconds = seconds};
  for (const SitePages& site : pages.sites) {
    const bool is_heap = site.memory == Memory::heap;
    (is_heap ? parts.touched_heap_bytes : parts.mapped_bytes) += site.resident_bytes();
    if (is_heap)
      parts.untouched_heap_bytes += as_bytes(site.requested_bytes - site.resident_bytes());
  }
  const auto rest = [&](Holding kind) {
    return pages.rest.contains(kind) ? pages.rest.at(kind).total() : 0;
  };
  parts.inherited_heap_bytes = rest(Holding::inherited);
  parts.allocator_slack_bytes = rest(Holding::slack) + rest(Holding::arena_slack);
  parts.stack_bytes = rest(Holding::thread_stacks);
  parts.static_data_bytes = rest(Holding::static_data);
  parts.written_file_bytes = rest(Holding::written_file);
  parts.remainder_bytes = rest(Holding::unseen);
  // The record is among the shared memory if it lies in a tmpfs, and otherwise among the files.
  parts.shared_bytes = std::min(process.memory.shmem_bytes, process.file_bytes);
  parts.file_bytes = process.file_bytes - *parts.shared_bytes;
  parts.probe_bytes = process.memory.anon_bytes + process.memory.file_bytes - process.rss_bytes();
  parts.rss_bytes = parts.touched_heap_bytes + parts.mapped_bytes + parts.inherited_heap_bytes +
                    parts.allocator_slack_bytes + parts.stack_bytes + parts.static_data_bytes +
                    *parts.written_file_bytes + parts.remainder_bytes + *parts.shared_bytes +
                    parts.file_bytes + parts.probe_bytes;
  return parts;
}

}  // namespace peakmark
