#include "command_line.hpp"

#include <peakmark/nearest_name.hpp>
#include <peakmark/parameter.hpp>
#include <string_view>

namespace peakmark::scenario {
namespace {

constexpr std::string_view kParam = "--param=";
constexpr std::string_view kScratch = "--peakmark_scratch=";

[[noreturn]] void reject_argument(const std::string& argument) {
  const std::string nearest =
      nearest_name(argument.substr(0, argument.find('=')),
                   {"--param", "--help", "--peakmark_describe", "--peakmark_plan",
                    "--peakmark_setup", "--peakmark_scratch"});
  throw ParameterError("Cannot use the argument '" + argument + "'. The nearest flag is " +
                       nearest + ". Parameters are written --param=NAME=VALUE; see --help.");
}

}  // namespace

CommandLine read_command_line(std::span<char* const> arguments) {
  CommandLine line;
  for (const std::string argument : arguments) {
    if (argument == "--help" || argument == "-h") {
      line.action = Action::kHelp;
    } else if (argument == "--peakmark_describe") {
      line.action = Action::kDescribe;
    } else if (argument == "--peakmark_plan") {
      line.action = Action::kPlan;
    } else if (argument == "--peakmark_setup") {
      line.action = Action::kSetup;
    } else if (argument.starts_with(kScratch)) {
      line.scratch = argument.substr(kScratch.size());
    } else if (argument.starts_with(kParam)) {
      line.assignments.push_back(argument.substr(kParam.size()));
    } else if (argument.starts_with("--benchmark_") || argument.starts_with("--v=")) {
      line.benchmark_flags.push_back(argument);
    } else {
      reject_argument(argument);
    }
  }
  if (line.action == Action::kSetup && !line.scratch) {
    throw ParameterError("--peakmark_setup needs a folder. Add --peakmark_scratch=DIR.");
  }
  return line;
}

}  // namespace peakmark::scenario
