#include "history/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>
#include <fstream>
#include <set>

#include "capture/errors.hpp"
#include "capture/program_search.hpp"
#include "cluster/fingerprint.hpp"
#include "history/history_files.hpp"
#include "history/layout.hpp"
#include "model/results_file.hpp"
#include "suite/query.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

/// A journal does not outlive the build of peakmark that wrote it, so std::hash will do.
class Hash {
 public:
  template <typename... Parts>
  void add(const Parts&... parts) {
    (add_text(fmt::format("{}", parts)), ...);
  }

  void add_file(const fs::path& path) {
    std::ifstream file(path, std::ios::binary);
    std::string piece(1 << 20, '\0');
    while (file.read(piece.data(), std::ssize(piece)).gcount() > 0) {
      add_text({piece.data(), static_cast<std::size_t>(file.gcount())});
    }
  }

  [[nodiscard]] std::string text() const { return fmt::format("{:016x}", value_); }

 private:
  void add_text(std::string_view text) {
    value_ = value_ * 1'000'003 + std::hash<std::string_view>()(text);
  }

  std::size_t value_ = 0;
};

std::string uncommitted_changes() {
  try {
    return ask({.command = {"git", "--no-optional-locks", "diff-index", "--patch", "--full-index",
                            "HEAD"}});
  } catch (const InputError&) {
    return new_id();  // Unknown changes match no other run's.
  }
}

fs::path case_file(const fs::path& folder, std::size_t position) {
  return folder / fmt::format("{}.json", position);
}

}  // namespace

std::string fingerprint_of(const std::vector<Case>& cases, const Results& facts) {
  Hash hash;
  const Machine& machine = facts.machine;
  hash.add(fingerprint(cases));
  hash.add(facts.peakmark_version, machine.cpu, machine.kernel, machine.libc, machine.huge_pages);
  if (facts.git) hash.add(facts.git->commit, facts.git->is_dirty ? uncommitted_changes() : "");
  std::set<fs::path> programs;
  for (const Case& spec : cases) {
    const CaptureOptions& launch = spec.launch;
    hash.add(launch.allocator.version, launch.directory.native());
    const std::optional<fs::path> program = program_file(launch.command[0], launch.directory);
    if (program && programs.insert(*program).second) hash.add_file(*program);
  }
  return hash.text();
}

Journal::Journal(const fs::path& history, const TrackName& track, int shard,
                 const std::string& fingerprint, bool starts_afresh) {
  Hash slot;
  slot.add(track.suite, track.machine, shard);
  folder_ = unfinished_folder(history) / slot.text();
  make_folder(history / track_folder(track));

  // The kernel drops the lock of a run that is killed. A file system without locks goes without.
  const std::string lock_file = folder_.native() + ".lock";
  lock_ = Descriptor(open(lock_file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError(fmt::format(
        "Another peakmark is measuring {} on {} for this history. Wait for it, or give this one "
        "another --machine.",
        track.suite, track.machine));
  }

  std::string old_fingerprint;
  std::ifstream(folder_ / "run") >> id_ >> old_fingerprint;
  const bool is_resumable = !starts_afresh && is_id(id_) && !is_stored(history, track, id_);
  if (is_resumable && old_fingerprint == fingerprint) return;
  was_outdated_ = is_resumable;
  discard();
  make_folder(folder_);
  if (!fs::is_empty(folder_)) {
    throw InputError(fmt::format("Cannot clear {}. Remove it.", folder_.string()));
  }
  id_ = new_id();
  write_durably(folder_ / "run", folder_,
                [&](const TextSink& sink) { sink(fmt::format("{} {}\n", id_, fingerprint)); });
}

std::map<std::size_t, CaseResult> Journal::finished_cases(std::size_t case_count) const {
  std::map<std::size_t, CaseResult> finished;
  for (std::size_t position = 0; position < case_count; ++position) {
    try {
      Results saved = read_results(case_file(folder_, position));
      if (saved.cases.size() == 1) finished[position] = std::move(saved.cases[0]);
    } catch (const InputError&) {
      continue;
    }
  }
  return finished;
}

void Journal::add(std::size_t position, const CaseResult& result) const {
  write_durably(case_file(folder_, position), folder_,
                [&](const TextSink& sink) { write_results(sink, {.cases = {result}}); });
}

void Journal::discard() const {
  std::error_code ignored;
  fs::remove(folder_ / "run", ignored);
  fs::remove_all(folder_, ignored);
}

}  // namespace peakmark
