#pragma once

#include <filesystem>
#include <optional>

#include "base/descriptor.hpp"
#include "cluster/job_array.hpp"
#include "suite/benchmark.hpp"

namespace peakmark {

/// Where a run and its Slurm tasks meet. It outlives a run that did not finish, which is what
/// lets the next one resume. Each function throws InputError.
class WorkFolder {
 public:
  /// Makes it, and keeps other runs out. One that is there already is only taken to resume.
  WorkFolder(const std::filesystem::path& path, bool resumes);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path script() const { return path_ / "task.sh"; }
  [[nodiscard]] std::filesystem::path task_list() const { return path_ / "tasks.json"; }
  /// As old as the run.
  [[nodiscard]] std::filesystem::path lock_file() const { return path_ / "peakmark.lock"; }

  /// Named by the case's fingerprint, so that a case that has been changed is measured again.
  [[nodiscard]] std::filesystem::path results_of(const Case& spec) const;

  /// The array that was submitted last.
  [[nodiscard]] std::optional<JobId> job() const;
  void set_job(const JobId& job) const;

  void remove();

 private:
  std::filesystem::path path_;
  Descriptor lock_;
};

}  // namespace peakmark
