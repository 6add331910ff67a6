#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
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

[[nodiscard]] std::int64_t figure_of(const Site& site, Measure measure);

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
  const Results* results = nullptr;
  std::vector<const CaseResult*> cases;  ///< Exactly one for `stacks` and `timeline`.
  std::size_t cases_passed_over = 0;     ///< Those that would also have done.
  Memory memory = Memory::heap;
  Measure measure = Measure::peak;
  std::vector<SelectedRun> runs;  ///< Oldest first. Only for `results` and `runs`.
  std::vector<std::string> warnings;
  /// What `cases` points to when the file lacks what the format holds.
  std::shared_ptr<CaseResult> stand_in;
  // Only when the scope is `stacks`.
  const Process* process = nullptr;
  std::vector<const Site*> sites;

  [[nodiscard]] const CaseResult& only_case() const { return *cases.at(0); }
};

/// Where several cases or processes would do and the scope holds one, takes the one with the
/// largest peak. Throws InputError if the choice names a case or process that will not do.
[[nodiscard]] Selection select(const Results& results, Scope scope, const Choice& choice);

/// For the scope `runs`. A run may lack the cases that were asked for, as long as some run has
/// them.
[[nodiscard]] Selection select_runs(std::span<const Results> runs, const Choice& choice);

}  // namespace peakmark
