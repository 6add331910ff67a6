#include "capture/watch/snapshot.hpp"

#include <algorithm>
#include <map>

namespace peakmark {
namespace {

std::uint32_t index_of(const std::string& name, std::vector<std::string>& names) {
  const auto index = static_cast<std::uint32_t>(std::ranges::find(names, name) - names.begin());
  if (index == names.size()) names.push_back(name);
  return index;
}

/// Without what the kernel adds to the name of a file that has none.
std::string plain_name(std::string name) {
  constexpr std::string_view kDeleted = " (deleted)";
  if (name.ends_with(kDeleted)) name.resize(name.size() - kDeleted.size());
  if (name.starts_with("/memfd:")) return name.substr(1);
  return name.starts_with("/SYSV") || name == "/dev/zero" ? "" : name;
}

}  // namespace

void Snapshot::add_process(const ProcessPages& pages, std::int64_t lazy_bytes) {
  const Running& process = pages.process;
  const ImageId image = process.live != nullptr ? process.live->id : ImageId{process.pid};
  for (const auto& [file, site] : pages.site_of_file) site_of_file.try_emplace(file, image, site);
  const std::size_t first = rows.size();
  for (const auto& [kind, count] : pages.rest) {
    if (process.is_fork) inherited_bytes += count.shared;
    Row row{.image = image, .kind = kind, .bytes = process.is_fork ? count.own : count.total()};
    const bool is_heap = kind == Holding::slack || kind == Holding::arena_slack ||
                         kind == Holding::inherited || kind == Holding::unseen;
    if (is_heap && !pages.has_sites) {
      row.kind = Holding::untraced;
      row.name = index_of(short_name_of(process.pid), names);
    }
    if (row.bytes != 0) rows.push_back(row);
  }
  const std::size_t first_site = rows.size();
  for (const SitePages& site : pages.sites) {
    rows.push_back(
        {image, Holding::line, site.number, 0, 0, site.resident_bytes(), site.requested_bytes});
  }
  // The page map does not tell lazily freed pages. An allocator's are in no block; others are
  // in a mapping of the program's.
  const auto give_back = [&](Row& row) {
    const std::int64_t bytes = std::min(lazy_bytes, row.bytes);
    row.bytes -= bytes;
    lazy_bytes -= bytes;
  };
  std::vector<Row*> candidates;
  for (std::size_t i = first; i < rows.size(); ++i) {
    const Holding kind = rows[i].kind;
    const bool is_free =
        kind == Holding::slack || kind == Holding::arena_slack || kind == Holding::untraced;
    if (is_free) give_back(rows[i]);
    if (i >= first_site && pages.sites[i - first_site].memory == Memory::mapped)
      candidates.push_back(&rows[i]);
  }
  std::ranges::sort(candidates, std::greater(), &Row::bytes);
  for (Row* row : candidates) give_back(*row);
  rows.push_back({.image = image, .kind = Holding::kernel, .bytes = process.kernel_bytes()});
}

void Snapshot::set_shared_memory(const SharedMemory& shared) {
  std::erase_if(rows, [](const Row& row) { return row.is_shared_memory != 0; });
  std::int64_t total = 0;
  for (const auto& [id, object] : shared.objects()) total += object.bytes;
  Row small{.kind = Holding::shared, .is_shared_memory = 1};
  for (const auto& [id, object] : shared.objects()) {
    const auto mapped = site_of_file.find(id);
    const bool is_large = object.bytes > total / 20;
    if (!is_large && mapped == site_of_file.end()) {
      small.bytes += object.bytes;
      continue;
    }
    Row& row = rows.emplace_back(
        Row{.kind = Holding::shared, .is_shared_memory = 1, .bytes = object.bytes});
    if (is_large) row.name = index_of(plain_name(object.name), names);
    if (mapped == site_of_file.end()) continue;
    row.kind = Holding::line;
    std::tie(row.image, row.site) = mapped->second;
  }
  rows.push_back(small);
}

void Snapshot::grow_shared_memory(std::int64_t bytes) {
  const auto largest = std::ranges::max_element(
      rows, {}, [](const Row& row) { return std::pair(row.is_shared_memory, row.bytes); });
  if (largest == rows.end() || largest->is_shared_memory == 0) return;
  largest->bytes += bytes;
  footprint_bytes += bytes;
}

std::int64_t Snapshot::found_bytes() const {
  std::int64_t bytes = inherited_bytes;
  for (const Row& row : rows) bytes += row.bytes;
  return std::min(bytes, footprint_bytes);
}

void Snapshot::note_gains_since(const Snapshot& earlier) {
  // Only a site that is partly touched has room to gain more.
  std::map<std::pair<ImageId, std::uint32_t>, Row*> with_room;
  for (Row& row : rows) {
    if (row.requested_bytes <= row.bytes) continue;
    row.gained_bytes = row.bytes;
    with_room[{row.image, row.site}] = &row;
  }
  // A job that was only kept waiting is still filling the same blocks.
  const bool has_stood_still =
      footprint_bytes < earlier.footprint_bytes + earlier.footprint_bytes / 50;
  for (const Row& before : earlier.rows) {
    const auto now = with_room.find({before.image, before.site});
    if (before.kind != Holding::line || now == with_room.end()) continue;
    now->second->gained_bytes -= before.bytes - (has_stood_still ? before.gained_bytes : 0);
  }
}

}  // namespace peakmark
