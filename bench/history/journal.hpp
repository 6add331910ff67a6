#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "cluster/used_files.hpp"
#include "history/history.hpp"
#include "suite/request.hpp"

namespace peakmark {

/// Equal for two runs only if they measure the same cases of the same commit on the same system.
[[nodiscard]] std::string fingerprint_of(const Plan& plan, const Results& facts);

/// The finished cases of a night that is not stored yet, a file each.
class Journal {
 public:
  /// Takes over what an interrupted run with this fingerprint left, and discards any other's.
  /// Throws InputError if the history cannot be written, or the same night is running now.
  Journal(const std::filesystem::path& history, const TrackName& track, int shard,
          const std::string& fingerprint, bool starts_afresh);

  /// The night's, which stays the same when it resumes.
  [[nodiscard]] const std::string& id() const { return id_; }
  /// Whether an interrupted run had to be discarded, because something has changed since.
  [[nodiscard]] bool was_outdated() const { return was_outdated_; }
  /// For any other files that the night needs until it is stored.
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  struct Finished {
    std::map<std::size_t, CaseResult> cases;  ///< By position in the plan.
    std::size_t outdated_count = 0;  ///< Left out, since a file that they used has changed.
  };

  /// A case whose file is damaged is left out too, and so runs again.
  [[nodiscard]] Finished finished_cases(const std::vector<Case>& cases) const;
  void add(std::size_t position, const Case& spec, const CaseResult& result, UsedFiles& used) const;
  void discard() const;

 private:
  Descriptor lock_;
  std::filesystem::path folder_;
  std::string id_;
  bool was_outdated_ = false;
};

}  // namespace peakmark
