#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "capture/descriptor.hpp"
#include "history/history.hpp"
#include "suite/benchmark.hpp"

namespace peakmark {

/// Equal for two runs only if they measure the same cases of the same code on the same system.
[[nodiscard]] std::string fingerprint_of(const std::vector<Case>& cases, const Results& facts);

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

  /// By position in the plan. A case whose file is damaged is left out, and so runs again.
  [[nodiscard]] std::map<std::size_t, CaseResult> finished_cases(std::size_t case_count) const;
  void add(std::size_t position, const CaseResult& result) const;
  void discard() const;

 private:
  Descriptor lock_;
  std::filesystem::path folder_;
  std::string id_;
  bool was_outdated_ = false;
};

}  // namespace peakmark
