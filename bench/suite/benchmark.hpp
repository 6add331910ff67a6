#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "model/names.hpp"
#include "model/secrets.hpp"
#include "profile/capture_options.hpp"

namespace peakmark {

/// A parameter and the values that it takes.
struct Axis {
  std::string name;
  std::vector<std::string> values;
  std::string place;  ///< Where it was written, as in "suite.toml:12:1" or "-p size".
  bool was_split_at_commas = false;  ///< If so, "1,5GiB" may have meant one value.
};

/// How to measure, by flag: see settings.hpp. Flags win over a benchmark's, and those over a
/// suite's.
using Settings = std::map<std::string, double>;

/// One thing to measure, as the user wrote it: its texts may hold placeholders.
struct Benchmark {
  std::string place;  ///< Empty when it came from flags.
  std::string name;   ///< Empty for the default.
  CaseKind kind = CaseKind::command;
  /// The program and its arguments. For a scenario, only its name or path.
  std::vector<std::string> command;
  std::string filter;  ///< Which of a Google Benchmark binary's cases; empty for all.
  std::vector<std::string> setup_command;
  std::string setup_line;  ///< For /bin/sh, in place of `setup_command`.
  std::map<std::string, std::string> environment;
  std::filesystem::path directory;  ///< Empty for the current one.
  std::vector<Axis> axes;
  std::vector<std::string> allocators = {"glibc"};
  std::vector<std::string> wrappers;
  Settings settings;
  Expectations expectations;
};

/// One point of the matrix, ready to run.
struct Case {
  std::string name;
  CaseKind kind = CaseKind::command;
  Parameters params;
  Parameters defaults;
  CaptureOptions launch;           ///< For the probed pass.
  std::vector<std::string> setup;  ///< Empty for none.
  Settings settings;               ///< They have set `launch` and the next three.
  int repeats = 1;
  bool repeats_only_noise = false;  ///< A timed loop that shows none needs no more repeats.
  bool has_unprobed_pass = false;
  bool keeps_all_stacks = false;
  std::vector<std::string> unused_params;  ///< No placeholder names them.
  Expectations expectations;
  std::vector<std::string> run_arguments;
  /// Those that were in its name and parameters. Only `launch` and `setup` still hold any.
  Secrets secrets;
  /// Set if the suite may give it a secret. No fingerprint holds one, so only this shows a change.
  std::filesystem::path secrets_file;

  [[nodiscard]] std::string label() const {
    return case_label(name, params, launch.allocator.name);
  }
  [[nodiscard]] CaseIdentity identity() const {
    return case_identity(name, params, launch.allocator.name);
  }
};

}  // namespace peakmark
