// A scenario's main function: docs/scenario-internals.md.

#include <iostream>
#include <optional>
#include <peakmark/nearest_name.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "internal.hpp"

namespace peakmark::scenario {
namespace {

struct CommandLine {
  /// Set for a call that only prints something.
  std::string (*answer)(const Scenario&) = nullptr;
  bool is_setup = false;
  /// Absent when the program runs alone.
  std::optional<std::string> scratch;
  std::string report = "/dev/null";
  std::vector<std::string> assignments;
  std::vector<const char*> benchmark_flags;
};

CommandLine read_command_line(std::span<char*> arguments) {
  CommandLine line;
  for (char* const word : arguments) {
    const std::string argument = word;
    const std::string value = argument.substr(argument.find('=') + 1);
    if (argument == "--help" || argument == "-h") {
      line.answer = describe_as_help;
    } else if (argument == "--peakmark_describe") {
      line.answer = describe_as_json;
    } else if (argument == "--peakmark_plan") {
      line.answer = plan_as_json;
    } else if (argument == "--peakmark_setup") {
      line.is_setup = true;
    } else if (argument.starts_with("--peakmark_scratch=")) {
      line.scratch = value;
    } else if (argument.starts_with("--param=")) {
      line.assignments.push_back(value);
    } else if (argument.starts_with("--benchmark_") || argument.starts_with("--v=")) {
      line.benchmark_flags.push_back(word);
      if (argument.starts_with("--benchmark_out=")) line.report = value;
    } else {
      const std::string nearest =
          nearest_name(argument.substr(0, argument.find('=')),
                       {"--param", "--help", "--peakmark_describe", "--peakmark_plan",
                        "--peakmark_setup", "--peakmark_scratch"});
      throw ParameterError(("Cannot use the argument '" + argument)
                               .append("'. The nearest flag is ")
                               .append(nearest)
                               .append(". Parameters are written --param=NAME=VALUE; see --help."));
    }
  }
  if (line.is_setup && !line.answer && !line.scratch) {
    throw ParameterError("--peakmark_setup needs a folder. Add --peakmark_scratch=DIR.");
  }
  return line;
}

/// A template, because Google Benchmark has skips that are not errors only from 1.8.
template <typename State>
void throw_if_stopped(const State& state) {
  if (state.error_occurred()) throw std::runtime_error("The benchmark reported an error.");
  if constexpr (requires { state.skipped(); }) {
    if (state.skipped()) skip("The benchmark skipped itself.");
  }
  if (state.iterations() == 0) {
    throw std::logic_error("The scenario did no work. Put it in: for (auto _ : state) {...}");
  }
}

void initialize_benchmark(const char* program, const CommandLine& line) {
  std::vector<const char*> arguments = {program};
  if (line.scratch) {
    // Otherwise BENCHMARK_* variables in the user's environment would change what is measured.
    arguments.insert(arguments.end(),
                     {"--benchmark_filter=.", "--benchmark_repetitions=1",
                      "--benchmark_list_tests=false", "--benchmark_out_format=json"});
  }
  arguments.insert(arguments.end(), line.benchmark_flags.begin(), line.benchmark_flags.end());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, const_cast<char**>(arguments.data()));
  if (count > 1) {
    throw ParameterError("Google Benchmark has no flag '" + std::string(arguments[1]) + "'.");
  }
  for (const Parameter* const parameter : declared_parameters()) {
    benchmark::AddCustomContext("param." + parameter->description().name, parameter->text());
  }
}

/// Under peakmark, Google Benchmark's banner would push the scenario's own words out of the end of
/// the output, which is all that is shown of a failed case.
class SilentReporter final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

void run_benchmark(const Scenario& scenario, const char* program, const CommandLine& line) {
  initialize_benchmark(program, line);

  // Alone, set-up waits for the first run, so that listing or filtering out makes no files.
  bool needs_setup = !line.scratch && scenario.setup != nullptr;
  std::exception_ptr fault;
  const auto guarded_run = [&](benchmark::State& state) {
    try {
      if (fault) std::rethrow_exception(fault);
      if (needs_setup) scenario.setup();
      needs_setup = false;
      scenario.run(state);
      throw_if_stopped(state);
    } catch (...) {
      fault = std::current_exception();
      state.SkipWithError(outcome_of(fault).message);
    }
  };
  auto* const registered = benchmark::RegisterBenchmark(scenario.name, guarded_run);
  // A scenario may start threads of its own, which the calling thread's CPU time would miss.
  registered->UseRealTime()->MeasureProcessCPUTime()->Unit(benchmark::kMillisecond);
  if (line.scratch) registered->Iterations(1);

  SilentReporter silent;
  benchmark::RunSpecifiedBenchmarks(line.scratch ? &silent : nullptr);
  benchmark::ClearRegisteredBenchmarks();
  benchmark::Shutdown();
  if (fault) std::rethrow_exception(fault);
}

void run_program(std::span<char*> arguments) {
  const Scenario scenario = peakmark_scenario();
  if (scenario.run == nullptr || *scenario.name == '\0') {
    throw std::logic_error("PEAKMARK_SCENARIO needs a .name and a .run function.");
  }
  const CommandLine line = read_command_line(arguments.subspan(1));
  assign_parameters(line.assignments);
  if (line.answer != nullptr) {
    std::cout << line.answer(scenario);
    return;
  }

  use_scratch_folder(line.scratch ? *line.scratch : make_temporary_folder());
  if (!line.is_setup) {
    if (line.scratch) let_drivers_take_over(line.report);
    run_benchmark(scenario, arguments.front(), line);
  } else if (scenario.setup != nullptr) {
    scenario.setup();
  }
}

}  // namespace
}  // namespace peakmark::scenario

int main(int argc, char** argv) {
  using namespace peakmark::scenario;
  try {
    run_program({argv, static_cast<std::size_t>(argc)});
    return static_cast<int>(ExitCode::kRight);
  } catch (...) {
    const Outcome outcome = outcome_of(std::current_exception());
    std::cout.flush();  // The reason must be the last line.
    std::cerr << outcome.message << '\n';
    return static_cast<int>(outcome.exit_code);
  }
}
