#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "profile/limits.hpp"
#include "profile/measurement.hpp"

namespace peakmark {

struct Parameter {
  std::string name;
  std::string value;  ///< As the user typed it.

  auto operator<=>(const Parameter&) const = default;
};

/// In the order in which the user gave them.
using Parameters = std::vector<Parameter>;

/// Figures that a benchmark reports about itself.
using Counters = std::map<std::string, double>;

/// The version of each library that a scenario ran its work through, by name.
using Libraries = std::map<std::string, std::string>;

enum class CaseKind { command, gbench, scenario };
constexpr auto names_of(CaseKind) { return std::array{"command", "gbench", "scenario"}; }

/// One of a repeat's two runs of the command.
enum class Pass { probed, unprobed };
constexpr auto names_of(Pass) { return std::array{"probed", "unprobed"}; }

/// One repeat of a case.
struct Sample {
  Outcome outcome;
  Pass rss_and_time_from = Pass::probed;
  Metrics metrics;
  std::vector<Phase> phases;  ///< Always from the probed pass.
  Counters counters;
};

/// What a case is held to, as the user wrote it. It travels with the results, so that they can be
/// judged without the suite.
struct Expectations {
  std::vector<std::string> tolerances;  ///< A later one wins.
  std::vector<std::string> assertions;
};

/// A text is empty, and a number 0, when the system does not tell.
struct Machine {
  std::string hostname;
  std::string cpu;
  std::string architecture;
  std::int64_t cpu_count = 0;  ///< Those that peakmark was allowed to run on.
  std::int64_t memory_bytes = 0;
  std::string os;
  std::string kernel;
  std::int64_t page_bytes = 0;
  std::string huge_pages;  ///< The transparent huge page mode: always, madvise or never.
  std::string libc;
};

/// One point of the matrix. Its name, `params` and allocator's name identify it across runs.
struct CaseResult {
  std::string name;
  CaseKind kind = CaseKind::command;
  Parameters params;
  Parameters defaults;  ///< A scenario's parameters that the user did not set.
  std::vector<std::string> command;
  std::vector<std::string> setup;
  Allocator allocator;  ///< The one that was asked for.
  std::optional<Allocator> bound_allocator;
  Limits limits;
  Outcome outcome;
  std::string reason;       ///< Why it failed or was skipped, when the outcome does not say.
  std::string output_tail;  ///< Only kept when the case is not ok.
  std::vector<std::string> warnings;
  std::optional<OutOfMemory> out_of_memory;
  std::vector<Sample> samples;  ///< A repeat that is not ok is the last.
  Profile profile;  ///< Of the repeat with the median peak heap, or the one that failed.
  Expectations expectations;
  /// The arguments of `peakmark run` that measure this case again. Empty when they are unknown.
  std::vector<std::string> run_arguments;
  std::optional<Machine> machine;  ///< Set by a merge or by Slurm; see machine_of().
  Libraries libraries;
  /// The job did its work in the first pass and idled in the rest, so only that one speaks for it.
  bool has_idle_passes = false;
  /// Whether its heap has a bundled allocator's blocks. Empty from 0.1.0, which did not count them.
  std::optional<bool> has_bundled_heap;

  void warn(const std::string& warning) {
    // What follows the first sentence may have figures that differ from one repeat to the next.
    const auto lead = [](std::string_view text) { return text.substr(0, text.find(". ")); };
    if (std::ranges::count(warnings, lead(warning), lead) == 0) warnings.push_back(warning);
  }
};

struct GitState {
  std::string commit;
  bool is_dirty = false;  ///< A tracked file differs from the commit.
};

/// Part `number` of `count`, from 1, of a matrix.
struct Shard {
  int number = 0;
  int count = 0;
  int matrix_cases = 0;  ///< In all the shards together.
  std::string matrix;    ///< A fingerprint of those cases.
};

struct Results {
  std::string peakmark_version;
  std::string started_at;  ///< UTC, as 2031-01-31T23:59:59Z; empty for an imported trace.
  Machine machine;
  std::optional<GitState> git;
  bool is_interrupted = false;  ///< If so, only the cases that had finished are here.
  std::optional<Shard> shard;
  std::vector<CaseResult> cases;
};

/// The machine that ran a case.
[[nodiscard]] inline const Machine& machine_of(const Results& results, const CaseResult& result) {
  return result.machine ? *result.machine : results.machine;
}

}  // namespace peakmark
