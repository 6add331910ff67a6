#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>

#include "base/descriptor.hpp"
#include "cli/output_file.hpp"
#include "model/recovery_folder.hpp"
#include "present/terminal/terminal.hpp"

namespace peakmark {

/// peakmark-NAME.json, with only plain characters.
[[nodiscard]] std::filesystem::path default_output(std::string name);
[[nodiscard]] std::filesystem::path default_output(const Plan& plan);

/// Where a command saves its results. They replace only an empty file, or results from before this
/// run and those that run beside it. Otherwise they go to NAME-2.json, or the next that is free.
class ResultsOutput {
 public:
  /// `chosen` is what -o names, and may be empty. Throws InputError if that is an input or someone
  /// else's file, or if the results could not be written.
  ResultsOutput(const std::filesystem::path& chosen, const std::filesystem::path& by_default,
                const InputFiles& inputs);

  /// Settled once something is saved.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// For a file that is to hold an earlier run, and must not replace a later one.
  void date_back_to(std::filesystem::file_time_type time) {
    since_ = std::chrono::file_clock::to_sys(time);
  }

  /// Null for a stream, or where no folder can be made.
  [[nodiscard]] std::unique_ptr<RecoveryFolder> prepare_recovery(const Results& start) const;

  /// Puts a finished case on disk, as part of an interrupted run, in case peakmark is killed.
  void keep(const Results& run, const CaseResult& finished);

  /// Throws InputError if the file cannot be written after all, but first tries to keep the results
  /// in the temporary folder, since they may have taken hours.
  void save(const Results& results);

  void print_saved(const Terminal& out) const;

 private:
  enum class Progress { none, kept, given_up };

  void join_other_runs();
  void claim();

  std::filesystem::path wanted_;
  std::filesystem::path path_;
  bool is_chosen_;
  InputFiles spared_;
  std::chrono::system_clock::time_point since_ = std::chrono::system_clock::now();
  Descriptor folder_;
  Descriptor claim_;
  Progress progress_ = Progress::none;
};

}  // namespace peakmark
