#pragma once

#include <optional>
#include <string>
#include <vector>

#include "suite/settings.hpp"

namespace peakmark {

/// What a command line asks to measure.
struct Request {
  std::string target;  ///< A scenario or a suite, by name or path.
  std::string gbench;
  std::string filter;
  std::vector<std::string> command;  ///< With `gbench`, the binary's own arguments.
  std::string name;
  std::string setup;
  std::vector<std::string> params;      ///< Each is NAME=V1,V2.
  std::vector<std::string> allocators;  ///< Each may be a list.
  std::vector<std::string> wrappers;
  TypedSettings settings;
  std::string case_words;  ///< Only the cases that match; empty for all.
  Expectations expectations;
  std::vector<std::string> unsaved_tolerances;  ///< They judge this run, but no case keeps them.
  bool allows_idle_rules = false;  ///< Rules that match no case are then taken for no typo.

  [[nodiscard]] bool names_program() const { return !gbench.empty() || !command.empty(); }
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
