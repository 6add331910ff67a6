#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "suite/benchmark.hpp"

namespace peakmark {

/// A flag that says how to measure. Its row in settings.cpp also gives the suite's key, the help,
/// completion, Slurm's task, the fingerprint and the line that runs a case again.
struct Setting {
  const char* flag;
  const char* value_name;  ///< Empty for a switch, whose value is 1 or 0.
  const char* help;
  double (*parse)(std::string_view text);  ///< Throws InputError or std::invalid_argument.
  void (*apply)(double value, Case& spec);
  double by_default = 0;

  [[nodiscard]] bool is_switch() const { return *value_name == '\0'; }
  /// "limit_heap" for --limit-heap.
  [[nodiscard]] std::string suite_key() const;
};

[[nodiscard]] std::span<const Setting> all_settings();

/// By flag, as they were typed. A switch has any text.
using TypedSettings = std::map<std::string, std::string>;

/// Puts them over those that are there. Throws InputError.
void parse_settings(const TypedSettings& typed, Settings& settings);

/// Makes the case do what its `settings` say, and drops those that say nothing.
void apply_settings(Case& spec);

}  // namespace peakmark
