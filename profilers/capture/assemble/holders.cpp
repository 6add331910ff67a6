// From the snapshot that was nearest to the footprint's peak, to the holders of that peak.
#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>

#include "capture/assemble/steps.hpp"
#include "profile/blame_finder.hpp"

namespace peakmark {
namespace {

using Row = Snapshot::Row;

/// What more a site may have come to hold.
struct Room {
  ImageId image;
  std::uint32_t site;
  std::int64_t bytes;
};

template <class Item>
double total_of(const std::vector<Item>& items) {
  double total = 0;
  for (const Item& item : items) total += static_cast<double>(item.bytes);
  return total;
}

std::int64_t share_of(std::int64_t bytes, double part) {
  return static_cast<std::int64_t>(static_cast<double>(bytes) * std::min(part, 1.0));
}

/// The blocks that were being touched when the snapshot was taken.
std::vector<Room> rooms_being_filled(const Snapshot& snapshot) {
  // An allocator writes a header into a block that is otherwise never touched.
  const std::int64_t least_bytes = std::max<std::int64_t>(snapshot.footprint_bytes / 200, 64 << 10);
  std::vector<Room> rooms;
  for (const Row& row : snapshot.rows) {
    if (row.gained_bytes < least_bytes) continue;
    rooms.push_back({row.image, row.site, as_bytes(row.requested_bytes - row.bytes)});
  }
  return rooms;
}

/// Whether a kind of memory peaked in an image after the snapshot, and along with the footprint.
bool peaked_with_footprint(const Image& image, Memory memory, const Samples& samples) {
  const record::PeakMarks& marks = image.header.marks;
  const std::int64_t peak = image.peak_of(memory);
  if (peak <= marks.at_snapshot[memory]) return false;
  // One that was killed may have asked for its last block after the last sample.
  const bool is_last = !image.has(record::kExited);
  return marks.footprint_bytes == samples.marked_footprint_bytes &&
         (is_last || marks.at_footprint_peak[memory] >= peak - peak / 50);
}

/// What was asked for between the snapshot and the peak.
std::vector<Room> rooms_requested_later(const std::map<ImageId, const Image*>& images,
                                        const Samples& samples) {
  std::map<std::pair<ImageId, std::uint32_t>, std::int64_t> requested;
  for (const Row& row : samples.snapshot.rows)
    requested[{row.image, row.site}] += row.requested_bytes;
  std::vector<Room> rooms;
  for (const auto& [id, image] : images) {
    for (const Memory memory : {Memory::heap, Memory::mapped}) {
      if (!peaked_with_footprint(*image, memory, samples)) continue;
      for (std::uint32_t site = 1; site < image->sites.size(); ++site) {
        const ImageSite& own = image->sites[site];
        if (own.memory != memory || own.bytes_at_peak == 0) continue;
        const auto before = requested.find({id, site});
        const std::int64_t bytes =
            own.bytes_at_peak - (before == requested.end() ? 0 : before->second);
        if (bytes > 0) rooms.push_back({id, site, bytes});
      }
    }
  }
  return rooms;
}

/// No site holds more than it had asked for at the peak. It may have let go since the snapshot.
void drop_what_was_freed(const std::map<ImageId, const Image*>& images, const Samples& samples,
                         Snapshot& snapshot) {
  for (Row& row : snapshot.rows) {
    const auto image = images.find(row.image);
    if (row.kind != Holding::line || image == images.end() ||
        row.site >= image->second->sites.size())
      continue;
    const ImageSite& site = image->second->sites[row.site];
    // A mapped file is not in its site's figures.
    if (site.allocations == 0 || row.is_shared_memory != 0 ||
        !peaked_with_footprint(*image->second, site.memory, samples))
      continue;
    const std::int64_t freed_bytes = as_bytes(row.bytes - site.bytes_at_peak);
    row.bytes -= freed_bytes;
    snapshot.footprint_bytes -= freed_bytes;
    row.requested_bytes = std::min(row.requested_bytes, site.bytes_at_peak);
  }
}

/// Gives each its share of what `rows` lack of `total_bytes`, as far as it has room.
void fill(const std::vector<Room>& rooms, std::int64_t total_bytes, std::vector<Row>& rows) {
  const double lacking = static_cast<double>(total_bytes) - total_of(rows);
  if (lacking <= 0 || total_of(rooms) == 0) return;
  const double part = lacking / total_of(rooms);
  for (const Room& room : rooms) {
    rows.push_back({.image = room.image, .site = room.site, .bytes = share_of(room.bytes, part)});
  }
}

std::vector<Row> rows_at_peak(const std::map<ImageId, const Image*>& images,
                              const Samples& samples) {
  Snapshot snapshot = samples.snapshot;
  drop_what_was_freed(images, samples, snapshot);
  const std::int64_t peak_bytes = samples.peak_footprint_bytes;
  std::vector<Row> rows = snapshot.rows;
  // What forks share and their parent has since overwritten or left is in no process's own rows.
  const double unclaimed = static_cast<double>(snapshot.footprint_bytes) - total_of(rows);
  const double inherited =
      std::clamp(unclaimed, 0.0, static_cast<double>(snapshot.inherited_bytes));
  rows.push_back({.kind = Holding::inherited, .bytes = static_cast<std::int64_t>(inherited)});

  std::array guesses = {rooms_being_filled(snapshot), rooms_requested_later(images, samples)};
  if (!snapshot.was_rising) std::swap(guesses[0], guesses[1]);
  for (const std::vector<Room>& rooms : guesses) fill(rooms, peak_bytes, rows);

  const double part = static_cast<double>(peak_bytes) / std::max(total_of(rows), 1.0);
  std::int64_t left = peak_bytes;
  for (Row& row : rows) left -= row.bytes = std::min(share_of(row.bytes, part), left);
  // With one program whose calls are not seen, what came later can only be more of its own.
  const auto largest = std::ranges::max_element(rows, {}, &Row::bytes);
  if (largest->kind == Holding::untraced && largest->bytes > snapshot.footprint_bytes / 2) {
    largest->bytes += left;
  } else {
    rows.push_back({.kind = images.empty() ? Holding::untraced : Holding::unseen, .bytes = left});
  }
  return rows;
}

}  // namespace

std::vector<FootprintHolder> holders_of(const std::vector<ProcessTrace>& traces,
                                        const Samples& samples, const StackTable& stacks,
                                        const std::vector<StackId>& stack_of_node) {
  std::map<ImageId, const Image*> images;
  std::map<ImageId, std::string> unmeasured;
  for (const ProcessTrace& trace : traces) {
    for (const Image* image : trace.images) {
      const ImageId id = id_of(*image);
      if (trace.unmeasured_reason.empty() || trace.has_hidden_allocator) images[id] = image;
      if (!trace.unmeasured_reason.empty()) {
        unmeasured[id] = std::filesystem::path(image->program).filename();
      }
    }
  }
  // The position comes first, since it tells most lines apart with no text to compare.
  std::map<std::tuple<std::uint64_t, Holding, FrameIdentity, std::string>, std::set<int>>
      processes_by_line;
  const BlameFinder blames(stacks);
  struct Total {
    std::int64_t bytes;
    std::set<int>* processes;
  };
  std::map<std::tuple<Holding, StackId, std::string>, Total> totals;
  for (const Row& row : rows_at_peak(images, samples)) {
    if (row.bytes == 0) continue;
    Holding kind = row.kind;
    std::string name = samples.snapshot.names[row.name];
    const auto image = images.find(row.image);
    const bool has_site =
        kind == Holding::line && image != images.end() && row.site < image->second->sites.size();
    const StackId stack = has_site ? stack_of_node[image->second->sites[row.site].stack] : kNoStack;
    const bool is_slack = kind == Holding::slack || kind == Holding::arena_slack;
    if (kind == Holding::line && stack == kNoStack && !name.empty()) {
      kind = Holding::shared;
    } else if (kind == Holding::line ? stack == kNoStack
                                     : is_slack && unmeasured.contains(row.image)) {
      kind = Holding::untraced;
      name = unmeasured.contains(row.image) ? unmeasured.at(row.image) : "";
    }
    Total& total = totals[{kind, stack, name}];
    if (total.processes == nullptr) {
      const FrameIdentity line =
          stack == kNoStack ? FrameIdentity() : line_identity(blames.frame(stack));
      total.processes = &processes_by_line[{line.position, kind, line, name}];
    }
    total.bytes += row.bytes;
    if (row.image.pid != 0) total.processes->insert(row.image.pid);
  }
  std::vector<FootprintHolder> holders;
  for (const auto& [key, total] : totals) {
    const auto& [kind, stack, name] = key;
    holders.push_back(
        {kind, stack, total.bytes, std::max(static_cast<int>(total.processes->size()), 1), name});
  }
  std::ranges::stable_sort(holders, std::greater(), &FootprintHolder::bytes);
  return holders;
}

}  // namespace peakmark
