#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/results.hpp"

namespace peakmark {

/// How much of a results file a format holds.
enum class Scope {
  stacks,    ///< One process's sites, of one kind of memory.
  timeline,  ///< One case's timeline.
  results,   ///< The figures of any number of cases.
  runs,      ///< The same, from any number of results files.
};

/// One of a site's figures.
enum class Measure { peak, leaked, allocations, allocated };
constexpr auto names_of(Measure) {
  return std::array{"peak", "leaked", "allocations", "allocated"};
}

inline constexpr std::array kMeasures = {Measure::peak, Measure::leaked, Measure::allocations,
                                         Measure::allocated};

[[nodiscard]] std::int64_t amount_of(const Site& site, Measure measure);

/// What the user asked to export.
struct Choice {
  /// A case's label, or words that it must have: its name, NAME=VALUE or its allocator.
  std::string case_words;
  std::optional<int> pid;
  Memory memory = Memory::heap;
  Measure measure = Measure::peak;
};

struct SelectedRun {
  const Results* results;
  std::vector<const CaseResult*> cases;
};

/// What a format is given to write. It points into the results.
struct Selection {
  std::vector<SelectedRun>
      runs;  ///< Oldest first. One, with one case, for `stacks` and `timeline`.
  std::size_t cases_passed_over = 0;  ///< Those that would also have done.
  Memory memory = Memory::heap;
  Measure measure = Measure::peak;
  std::vector<std::string> warnings;  ///< What the file lacks of that which the format holds.
  // Only when the scope is `stacks`.
  const Process* process = nullptr;  ///< Null if none was measured.
  StackTable stacks;
  std::vector<Site> sites;
  /// The tracks of those sites. Without any, it has one moment, which stands for the peak.
  Timelapse timelapse;

  [[nodiscard]] std::size_t peak_moment() const;
  [[nodiscard]] const CaseResult& only_case() const { return *runs.at(0).cases.at(0); }
  [[nodiscard]] const std::vector<std::string>& command() const {
    return process != nullptr ? process->command : only_case().command;
  }
};

/// Where several cases or processes would do and the scope holds one, takes the one with the
/// largest peak. A run may lack the cases that were asked for, as long as some run has them.
/// Throws InputError if the choice names a case or process that will not do.
[[nodiscard]] Selection select(std::span<const Results> runs, Scope scope, const Choice& choice);

}  // namespace peakmark
