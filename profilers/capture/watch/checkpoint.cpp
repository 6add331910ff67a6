#include "capture/watch/checkpoint.hpp"

#include <span>

#include "base/text.hpp"

namespace peakmark {
namespace {

constexpr const char* kStateFile = "state";
constexpr std::array kDetailFiles = {"details-0", "details-1"};

/// Small enough for one write, which no kill can cut.
struct State {
  std::uint64_t magic = record::kMagic;
  Progress progress;
  std::int64_t whole_details = 0;
  std::int64_t footprint_bytes = 0;
  std::int64_t peak_footprint_bytes = 0;
  std::int64_t peak_tree_heap_bytes = 0;
};

/// Followed by the rows, the points, and the names, each ended by a zero byte.
struct DetailsHead {
  std::int64_t footprint_bytes;
  std::int64_t inherited_bytes;
  std::uint64_t was_rising;
  std::uint64_t rows;
  std::uint64_t points;
  std::uint64_t names;
};

constexpr std::array kLines = {&TimelinePoint::heap_bytes,     &TimelinePoint::mapped_bytes,
                               &TimelinePoint::rss_anon_bytes, &TimelinePoint::rss_file_bytes,
                               &TimelinePoint::device_bytes,   &TimelinePoint::footprint_bytes};
/// Nanoseconds, and then each line, which is negative where it has no value.
using SavedPoint = std::array<std::int64_t, 1 + kLines.size()>;

template <class Plain>
void append(std::string& bytes, const Plain& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class Plain>
Plain take_plain(std::string_view& bytes) {
  const auto value = body_in<Plain>(bytes);
  bytes.remove_prefix(sizeof value);
  return value;
}

bool put(const Descriptor& file, std::string_view bytes) {
  return std::cmp_equal(pwrite(file.get(), bytes.data(), bytes.size(), 0), bytes.size());
}

std::string details_of(const Samples& samples) {
  const Snapshot& snapshot = samples.snapshot;
  std::string bytes;
  append(bytes, DetailsHead{snapshot.footprint_bytes, snapshot.inherited_bytes,
                            snapshot.was_rising ? 1U : 0U, snapshot.rows.size(),
                            samples.timeline.points().size(), snapshot.names.size()});
  for (const Snapshot::Row& row : snapshot.rows) append(bytes, row);
  for (const TimelinePoint& point : samples.timeline.points()) {
    append(bytes, static_cast<std::int64_t>(point.seconds * kSecondNs));
    for (const auto line : kLines) append(bytes, (point.*line).value_or(-1));
  }
  // A file's name may hold a secret. A program's is in its record in any case.
  std::vector<std::string> names(snapshot.names.size());
  for (const Snapshot::Row& row : snapshot.rows) {
    if (row.kind == Holding::untraced) names[row.name] = snapshot.names[row.name];
  }
  for (const std::string& name : names) bytes.append(name).push_back('\0');
  return bytes;
}

void read_details(std::string_view bytes, Samples& samples) {
  const auto head = take_plain<DetailsHead>(bytes);
  Snapshot snapshot{as_bytes(head.footprint_bytes), head.was_rising != 0,
                    as_bytes(head.inherited_bytes)};
  for (std::uint64_t i = 0; i < head.rows; ++i) {
    Snapshot::Row& row = snapshot.rows.emplace_back(take_plain<Snapshot::Row>(bytes));
    require(row.name < head.names &&
            static_cast<std::size_t>(row.kind) < names_of(row.kind).size());
    for (std::int64_t* amount : {&row.bytes, &row.requested_bytes, &row.gained_bytes})
      *amount = as_bytes(*amount);
  }
  for (std::uint64_t i = 0; i < head.points; ++i) {
    const auto saved = take_plain<SavedPoint>(bytes);
    TimelinePoint point{.seconds = to_seconds(std::max<std::int64_t>(saved[0], 0))};
    for (std::size_t line = 0; line < kLines.size(); ++line) {
      if (saved[1 + line] >= 0) point.*kLines[line] = saved[1 + line];
    }
    samples.timeline.add(point);
  }
  snapshot.names = split_at({"\0", 1}, bytes);
  require(snapshot.names.size() > head.names);
  samples.snapshot = std::move(snapshot);
}

Descriptor create(const std::filesystem::path& path) {
  return above_standard_streams(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
}

}  // namespace

Checkpoint::Checkpoint(const std::filesystem::path& folder)
    : state_(create(folder / kStateFile)),
      details_{create(folder / kDetailFiles[0]), create(folder / kDetailFiles[1])} {}

void Checkpoint::save(const Progress& progress, const Samples& samples, bool has_new_snapshot) {
  const bool is_old = progress.sample_ns > details_ns_ + kSecondNs / 10 && pacer_.is_due();
  if (has_new_snapshot || is_old) {
    details_ns_ = progress.sample_ns;
    pacer_.run([&] {
      if (put(details_.at(1 - whole_details_), details_of(samples)))
        whole_details_ = 1 - whole_details_;
    });
  }
  std::string bytes;
  append(bytes, State{record::kMagic, progress, whole_details_, samples.footprint_bytes,
                      samples.peak_footprint_bytes, samples.peak_tree_heap_bytes});
  put(state_, bytes);
}

std::optional<Checkpointed> read_checkpoint(const std::filesystem::path& folder) {
  std::optional<Checkpointed> found;
  try {
    const auto state = body_in<State>(bytes_of_file(folder / kStateFile));
    const Progress& progress = state.progress;
    require(state.magic == record::kMagic && progress.pid > 0 && progress.pid <= INT32_MAX &&
            progress.start_ns >= 0 && progress.start_ns <= progress.sample_ns &&
            progress.sample_ns < kMostRecordedValue);
    Samples& samples = found.emplace(Checkpointed{progress}).samples;
    samples.footprint_bytes = as_bytes(state.footprint_bytes);
    samples.peak_footprint_bytes = as_bytes(state.peak_footprint_bytes);
    samples.marked_footprint_bytes = samples.peak_footprint_bytes;
    samples.peak_tree_heap_bytes = as_bytes(state.peak_tree_heap_bytes);
    read_details(bytes_of_file(folder / kDetailFiles.at(state.whole_details & 1)), samples);
  } catch (const DamagedRecord&) {
    // The figures stand without the details.
  }
  return found;
}

}  // namespace peakmark
