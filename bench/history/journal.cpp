#include "history/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <sstream>

#include "base/errors.hpp"
#include "cluster/digest.hpp"
#include "cluster/fingerprint.hpp"
#include "history/history_files.hpp"
#include "history/layout.hpp"
#include "model/results_file.hpp"
#include "suite/query.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

/// Which tracked files differ from the commit, and their stamps.
std::vector<std::string> uncommitted_changes() {
  try {
    std::string top = ask({.command = {"git", "rev-parse", "--show-toplevel"}});
    if (top.ends_with('\n')) top.pop_back();
    std::istringstream names(ask({.command = {"git", "--no-optional-locks", "diff", "--name-only",
                                              "--no-renames", "-z", "HEAD", "--"},
                                  .directory = top}));
    std::vector<std::string> changes;
    for (std::string name; std::getline(names, name, '\0');) {
      changes.insert(changes.end(), {name, stamp_of(fs::path(top) / name)});
    }
    return changes;
  } catch (const InputError&) {
    return {new_id()};  // Unknown changes match no other run's.
  }
}

fs::path case_file(const fs::path& folder, std::size_t position) {
  return folder / fmt::format("{}.json", position);
}

fs::path list_file(const fs::path& folder, std::size_t position) {
  return folder / fmt::format("{}.used", position);
}

}  // namespace

std::string fingerprint_of(const Plan& plan, const Results& facts) {
  Digest digest;
  const Machine& machine = facts.machine;
  digest.add_words(std::array{fingerprint(plan.cases), facts.peakmark_version, machine.cpu,
                              machine.kernel, machine.libc, machine.huge_pages});
  if (facts.git) digest.add(facts.git->commit);
  if (facts.git && facts.git->is_dirty) digest.add_words(uncommitted_changes());
  for (const Case& spec : plan.cases) {
    // A variable's value may be a secret, so only the suite's stamp can tell that it has changed.
    if (!spec.launch.environment.empty()) digest.add(stamp_of(plan.suite_file));
    digest.add(spec.launch.allocator.version);
    digest.add(spec.launch.directory.native());
  }
  return digest.hex();
}

Journal::Journal(const fs::path& history, const TrackName& track, int shard,
                 const std::string& fingerprint, bool starts_afresh) {
  Digest slot;
  slot.add_words(std::array{track.suite, track.machine, std::to_string(shard)});
  folder_ = unfinished_folder(history) / slot.hex();
  // Better refused now than after hours of measuring.
  const fs::path own = history / track_folder(track);
  std::error_code ignored;
  make_folder(fs::exists(own, ignored) ? own : own.parent_path());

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
  const bool is_resumable = !starts_afresh && is_id(id_) && !is_stored(history, track.suite, id_);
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

Journal::Finished Journal::finished_cases(const std::vector<Case>& cases) const {
  Finished finished;
  for (std::size_t position = 0; position < cases.size(); ++position) {
    try {
      Results saved = read_results(case_file(folder_, position));
      if (saved.cases.size() != 1) continue;
      if (are_used_files_unchanged(cases[position], list_file(folder_, position))) {
        finished.cases[position] = std::move(saved.cases[0]);
      } else {
        ++finished.outdated_count;
      }
    } catch (const InputError&) {
      continue;
    }
  }
  return finished;
}

void Journal::add(std::size_t position, const Case& spec, const CaseResult& result,
                  UsedFiles& used) const {
  // An outdated case must never meet the list of the one that replaces it.
  std::error_code ignored;
  fs::remove(case_file(folder_, position), ignored);
  used.save(spec, result, list_file(folder_, position));
  write_durably(case_file(folder_, position), folder_,
                [&](const TextSink& sink) { write_results(sink, {.cases = {result}}); });
}

void Journal::discard() const {
  std::error_code ignored;
  fs::remove(folder_ / "run", ignored);
  fs::remove_all(folder_, ignored);
}

}  // namespace peakmark
