// What the files of the scenario library give to its main function, and to each other.
#pragma once

#include <exception>
#include <peakmark/scenario.hpp>
#include <string>
#include <vector>

namespace peakmark::scenario {

enum class ExitCode { kRight = 0, kFailed = 1, kBadParameter = 2, kSkipped = 77 };

struct Outcome {
  ExitCode exit_code;
  /// Lives as long as the exception.
  const char* message;
};

/// What an exception from a scenario means to its caller.
[[nodiscard]] Outcome outcome_of(const std::exception_ptr& fault);

/// In the order of their declarations.
[[nodiscard]] std::vector<const Parameter*>& declared_parameters();

/// Gives every parameter its default, then applies each NAME=VALUE. Throws ParameterError.
void assign_parameters(const std::vector<std::string>& assignments);

/// "a, b, c"
[[nodiscard]] std::string join_names(const std::vector<std::string>& names);

/// The answers to --peakmark_describe, --help and --peakmark_plan.
[[nodiscard]] std::string describe_as_json(const Scenario& scenario);
[[nodiscard]] std::string describe_as_help(const Scenario& scenario);
[[nodiscard]] std::string plan_as_json(const Scenario& scenario);

/// Sets what scratch_folder() gives. Throws ParameterError if it is not a folder.
void use_scratch_folder(const std::filesystem::path& folder);

/// For a scenario that runs alone: a new folder in $TMPDIR or /tmp, which is removed at exit, and
/// when SIGINT, SIGTERM, SIGHUP or SIGPIPE ends the program.
[[nodiscard]] std::string make_temporary_folder();

/// From now on run_driver replaces this process, and the driver writes `report`. Otherwise it is a
/// child, so that this process can remove its scratch folder.
void let_drivers_take_over(const std::string& report);

}  // namespace peakmark::scenario
