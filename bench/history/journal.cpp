#include "history/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>
#include <fstream>
#include <sstream>

#include "base/errors.hpp"
#include "cluster/digest.hpp"
#include "cluster/fingerprint.hpp"
#include "history/git.hpp"
#include "history/history_files.hpp"
#include "history/layout.hpp"
#include "model/results_file.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

/// Which tracked files differ from the commit, and their stamps.
std::vector<std::string> uncommitted_changes() {
  try {
    const std::string top = run_git({"rev-parse", "--show-toplevel"});
    std::istringstream names(run_git(
        {"--no-optional-locks", "diff", "--name-only", "--no-renames", "-z", "HEAD", "--"}, top));
    std::vector<std::string> changes;
    for (std::string name; std::getline(names, name, '\0');) {
      changes.insert(changes.end(), {name, stamp_of(fs::path(top) / name)});
    }
    return changes;
  } catch (const InputError&) {
    return {new_id()};  // Unknown changes match no other run's.
  }
}

std::string fingerprint_of(const Plan& plan, const Results& facts) {
  const Machine& machine = facts.machine;
  std::uint64_t digest = digest_of(fingerprint(plan.cases), facts.peakmark_version, facts.git,
                                   machine.cpu, machine.kernel, machine.libc, machine.huge_pages);
  if (facts.git && facts.git->is_dirty) digest = digest_of(digest, uncommitted_changes());
  for (const Case& spec : plan.cases) {
    digest = digest_of(digest, stamp_of(spec.secrets_file), spec.launch.allocator.version,
                       spec.launch.directory);
  }
  return std::to_string(digest);
}

}  // namespace

Journal::Journal(const fs::path& history, const TrackName& track, const Plan& plan)
    : history_(history), suite_(track.suite), plan_(plan), unfinished_(plan) {
  const int shard = plan.shard ? plan.shard->number : 1;
  folder_ =
      unfinished_folder(history) / std::to_string(digest_of(track.suite, track.machine, shard));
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
}

Journal::Resumption Journal::start(Results& facts, bool starts_afresh, bool uses_slurm) {
  const std::string fingerprint = fingerprint_of(plan_, facts);
  std::string old_fingerprint;
  std::ifstream(folder_ / "run") >> id_ >> old_fingerprint;
  const bool is_resumable = !starts_afresh && is_id(id_) && !is_stored(history_, suite_, id_);
  Resumption found{.was_discarded = is_resumable && old_fingerprint != fingerprint};
  if (!is_resumable || found.was_discarded) {
    discard();
    make_folder(folder_);
    if (!fs::is_empty(folder_)) {
      throw InputError(fmt::format("Cannot clear {}. Remove it.", folder_.string()));
    }
    id_ = new_id();
    write_durably(folder_ / "run", folder_,
                  [&](const TextSink& sink) { sink(fmt::format("{} {}\n", id_, fingerprint)); });
  }
  facts.started_at = time_of_id(id_);

  // Slurm's tasks know better which files they used, so while their folder is there, it decides.
  const bool is_slurm_resuming = uses_slurm && exists(slurm_folder());
  unfinished_.cases.clear();
  for (std::size_t i = 0; i < plan_.cases.size(); ++i) {
    const Case& spec = plan_.cases[i];
    positions_[spec.identity()] = i;
    if (!is_slurm_resuming) read_case(i, found);
    if (!finished_.contains(i)) unfinished_.cases.push_back(spec);
  }
  found.finished_count = finished_.size();
  used_.emplace(unfinished_.cases, folder_.parent_path());
  return found;
}

fs::path Journal::case_file(std::size_t position) const {
  return folder_ / fmt::format("{}.json", position);
}

void Journal::read_case(std::size_t position, Resumption& found) {
  try {
    Results saved = read_results(case_file(position));
    if (saved.cases.size() != 1) return;
    if (are_used_files_unchanged(plan_.cases[position], case_file(position))) {
      finished_[position] = std::move(saved.cases[0]);
    } else {
      ++found.outdated_count;
    }
  } catch (const InputError&) {
    // It is not finished or its file is damaged, so it runs.
  }
}

void Journal::add(const CaseResult& result) {
  const std::size_t position = positions_.at(case_identity(result));
  // An outdated case must never meet the list of the one that replaces it.
  std::error_code ignored;
  fs::remove(case_file(position), ignored);
  used_->save(plan_.cases[position], result, case_file(position));
  write_durably(case_file(position), folder_,
                [&](const TextSink& sink) { write_results(sink, {.cases = {result}}); });
}

void Journal::complete(std::vector<CaseResult>& cases) {
  used_.reset();
  for (CaseResult& result : cases)
    std::swap(finished_[positions_.at(case_identity(result))], result);
  cases.clear();
  for (auto& [position, result] : finished_) {
    result.expectations = plan_.cases[position].expectations;
    cases.push_back(std::move(result));
  }
}

void Journal::discard() const {
  std::error_code ignored;
  fs::remove(folder_ / "run", ignored);
  fs::remove_all(folder_, ignored);
}

}  // namespace peakmark
