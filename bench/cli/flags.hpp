#pragma once

#include "cli/command.hpp"
#include "cli/comparison_files.hpp"
#include "cli/run_plan.hpp"
#include "suite/request.hpp"

// The flags that several commands have.

namespace peakmark {

// Headings of the help that several commands have.
inline constexpr const char* kWhatToMeasure = "What to measure";
inline constexpr const char* kHowToMeasure = "How to measure";
inline constexpr const char* kOnSeveralMachines = "On several machines";

/// A whole number of `least` or more.
[[nodiscard]] Destination whole_number(std::optional<int>* number, int least);
/// Takes "A,B" as two.
[[nodiscard]] Destination comma_list(Words* items);

/// Its help lists the choices, after `first_note` on the first of them.
[[nodiscard]] Flag choice_flag(std::string usage, Destination destination, Words choices,
                               const char* first_note = " (the default)");

template <typename Names>
[[nodiscard]] Words words_of(const Names& names) {
  return {names.begin(), names.end()};
}

[[nodiscard]] Flag json_flag(bool& as_json);
[[nodiscard]] Flag case_flag(std::string& words);
[[nodiscard]] Flag tolerance_flag(Words& tolerances);
[[nodiscard]] Flag name_flag(std::string& name);
[[nodiscard]] Flag allocator_flag(Request& request, const char* value_name = "A,B");
[[nodiscard]] Flags track_flags(std::string& suite, std::string& machine);
[[nodiscard]] Flags comparison_output_flags(ComparisonOutputs& outputs,
                                            const char* needs = nullptr);

/// What the cases are.
[[nodiscard]] Flags target_flags(Request& request);
/// One for each setting, but for those that the command decides itself.
[[nodiscard]] Flags setting_flags(Request& request, const Words& decided);
/// All that it takes to describe cases and run them.
[[nodiscard]] Flags measuring_flags(Request& request, const Words& decided = {});
/// Which part of a matrix runs, and where.
[[nodiscard]] Flags placement_flags(Placement& placement);

}  // namespace peakmark
