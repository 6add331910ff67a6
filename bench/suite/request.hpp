#pragma once

#include <optional>
#include <string>
#include <vector>

#include "suite/benchmark.hpp"

namespace peakmark {

/// The flags that set Settings, as they were typed.
struct SettingFlags {
  std::vector<std::string> allocators;
  std::optional<std::string> repeats;
  bool stacks = false;
  bool single_pass = false;
  std::optional<std::string> timeout;
  std::optional<std::string> limit_heap;
  std::optional<std::string> limit_rss;
  std::optional<std::string> limit_device;
};

/// What a command line asks to measure.
struct Request {
  std::string target;  ///< A scenario or a suite, by name or path.
  std::string gbench;
  std::string filter;
  std::vector<std::string> command;  ///< With `gbench`, the binary's own arguments.
  std::string name;
  std::string setup;
  std::vector<std::string> params;  ///< Each is NAME=V1,V2.
  SettingFlags settings;
  std::string case_words;  ///< Only the cases that match; empty for all.
  Expectations expectations;
};

struct Plan {
  std::string name;                  ///< Of the suite, scenario or program.
  std::filesystem::path suite_file;  ///< Empty unless the target is a suite.
  std::vector<Case> cases;
  std::optional<Shard> shard;  ///< Set if the cases are only a part of the matrix.
};

/// Flags win over what a suite says. Throws InputError.
[[nodiscard]] Plan make_plan(const Request& request);

}  // namespace peakmark
