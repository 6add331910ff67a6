#include "capture/watch/checkpoint.hpp"

#include <span>

#include "base/text.hpp"

namespace peakmark {
namespace {

constexpr const char* kStateFile = "state";
constexpr const char* kDetailsFile = "details";
constexpr const char* kMomentsFile = "moments";
constexpr const char* kWrappersFile = "wrappers";

/// Small enough for one write, which no kill can cut.
struct State {
  std::uint64_t magic = record::kMagic;
  Progress progress;
  std::int64_t details_version = 0;
  std::int64_t footprint_bytes = 0;
  std::int64_t peak_footprint_bytes = 0;
  std::int64_t peak_tree_heap_bytes = 0;
  std::int64_t moments_version = 0;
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

std::string bytes_of(const MomentLog& log) {
  std::string bytes;
  const std::vector<SiteMoment> changes = log.changes();
  append(bytes, changes.size());
  for (const SiteMoment& moment : changes) {
    append(bytes, static_cast<std::int64_t>(moment.seconds * kSecondNs));
    append(bytes, moment.rows.size());
    bytes.append(reinterpret_cast<const char*>(moment.rows.data()),
                 std::span(moment.rows).size_bytes());
  }
  return bytes;
}

MomentLog read_moments(std::string_view bytes) {
  std::vector<SiteMoment> changes;
  for (auto count = take_plain<std::size_t>(bytes); count > 0; --count) {
    const double seconds = to_seconds(std::max<std::int64_t>(take_plain<std::int64_t>(bytes), 0));
    std::vector<HeldBytes> rows;
    for (auto left = take_plain<std::size_t>(bytes); left > 0; --left) {
      HeldBytes& row = rows.emplace_back(take_plain<HeldBytes>(bytes));
      require(std::ranges::count(kMemories, row.memory) != 0);
      row.bytes = as_bytes(row.bytes);
    }
    changes.push_back({seconds, std::move(rows)});
  }
  return MomentLog(std::move(changes));
}

std::filesystem::path file_of_version(const std::filesystem::path& folder, const char* name,
                                      std::int64_t version) {
  return folder / (name + std::string((version & 1) == 0 ? "-0" : "-1"));
}

Descriptor create(const std::filesystem::path& path) {
  return above_standard_streams(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
}

}  // namespace

Checkpoint::Alternating::Alternating(const std::filesystem::path& folder, const char* name)
    : files{create(file_of_version(folder, name, 0)), create(file_of_version(folder, name, 1))} {}

void Checkpoint::Alternating::save(std::int64_t time_ns, bool is_urgent,
                                   const std::function<std::string()>& bytes) {
  if (!is_urgent && (time_ns < saved_ns + kSecondNs / 10 || !pacer.is_due())) return;
  saved_ns = time_ns;
  pacer.run([&] { version += put(files.at((version + 1) & 1), bytes()) ? 1 : 0; });
}

Checkpoint::Checkpoint(const CaptureOptions& options)
    : state_(create(options.recovery_folder / kStateFile)),
      details_(options.recovery_folder, kDetailsFile),
      moments_(options.recovery_folder, kMomentsFile) {
  std::string patterns;
  for (const std::string& pattern : options.wrappers) patterns.append(pattern).push_back('\0');
  if (!patterns.empty()) put(create(options.recovery_folder / kWrappersFile), patterns);
}

void Checkpoint::save(const Progress& progress, const Samples& samples, bool has_new_snapshot) {
  details_.save(progress.sample_ns, has_new_snapshot, [&] { return details_of(samples); });
  moments_.save(progress.sample_ns, false, [&] { return bytes_of(samples.moments); });
  std::string bytes;
  append(bytes,
         State{record::kMagic, progress, details_.version, samples.footprint_bytes,
               samples.peak_footprint_bytes, samples.peak_tree_heap_bytes, moments_.version});
  put(state_, bytes);
}

std::optional<Checkpointed> read_checkpoint(const std::filesystem::path& folder) {
  const auto read_state = [&] { return body_in<State>(bytes_of_file(folder / kStateFile)); };
  // A peakmark that still runs may begin to write over a file once its state has moved on.
  const auto read_whole = [&](const char* name, std::int64_t State::*version) {
    constexpr int kMostTries = 20;
    for (int tries = 0; tries < kMostTries; ++tries) {
      const std::int64_t before = read_state().*version;
      std::string bytes = bytes_of_file(file_of_version(folder, name, before));
      if (read_state().*version == before) return bytes;
    }
    throw DamagedRecord();
  };
  std::optional<Checkpointed> found;
  try {
    const State state = read_state();
    const Progress& progress = state.progress;
    require(state.magic == record::kMagic && progress.pid > 0 && progress.pid <= INT32_MAX &&
            progress.start_ns >= 0 && progress.start_ns <= progress.sample_ns &&
            progress.sample_ns < kMostRecordedValue);
    Samples& samples = found.emplace(Checkpointed{progress}).samples;
    samples.footprint_bytes = as_bytes(state.footprint_bytes);
    samples.peak_footprint_bytes = as_bytes(state.peak_footprint_bytes);
    samples.marked_footprint_bytes = samples.peak_footprint_bytes;
    samples.peak_tree_heap_bytes = as_bytes(state.peak_tree_heap_bytes);
    found->wrappers = split_command(bytes_of_file(folder / kWrappersFile));
    read_details(read_whole(kDetailsFile, &State::details_version), samples);
    samples.moments = read_moments(read_whole(kMomentsFile, &State::moments_version));
  } catch (const DamagedRecord&) {
    // The figures stand without the details.
  }
  return found;
}

}  // namespace peakmark
