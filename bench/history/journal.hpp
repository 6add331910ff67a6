#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "base/descriptor.hpp"
#include "cluster/used_files.hpp"
#include "history/history.hpp"
#include "suite/request.hpp"

namespace peakmark {

/// The finished cases of a night that is not stored yet, a file each.
class Journal {
 public:
  /// What became of an interrupted run.
  struct Resumption {
    bool was_discarded = false;      ///< The cases, the commit or the system have changed since.
    std::size_t outdated_count = 0;  ///< Cases that run again, since a file has changed.
    std::size_t finished_count = 0;
  };

  /// `plan` must outlive it. Throws InputError if the history cannot be written, or the same night
  /// is running now.
  Journal(const std::filesystem::path& history, const TrackName& track, const Plan& plan);

  /// Takes over what an interrupted run left, if it measured the same cases of the same commit on
  /// the same system. Gives `facts` the time at which the night began.
  Resumption start(Results& facts, bool starts_afresh, bool uses_slurm);

  /// The night's, which stays the same when it resumes.
  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] const Plan& unfinished() const { return unfinished_; }
  [[nodiscard]] std::filesystem::path slurm_folder() const { return folder_ / "slurm"; }

  void add(const CaseResult& result);
  /// Adds the interrupted run's cases to those that have run now, in the plan's order.
  void complete(std::vector<CaseResult>& cases);
  void discard() const;

 private:
  [[nodiscard]] std::filesystem::path case_file(std::size_t position) const;
  void read_case(std::size_t position, Resumption& found);

  std::filesystem::path history_;
  std::string suite_;
  const Plan& plan_;
  std::filesystem::path folder_;
  Descriptor lock_;
  std::string id_;
  Plan unfinished_;
  std::map<CaseIdentity, std::size_t> positions_;  ///< In the plan.
  std::map<std::size_t, CaseResult> finished_;     ///< By position.
  std::optional<UsedFiles> used_;
};

}  // namespace peakmark
