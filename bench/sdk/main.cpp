// A scenario's main function: docs/scenario-protocol.md.

#include <iostream>
#include <optional>
#include <peakmark/scenario.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "description.hpp"
#include "driver.hpp"
#include "fixtures.hpp"
#include "outcome.hpp"
#include "own_scratch_folder.hpp"
#include "parameters.hpp"

namespace peakmark::scenario {
namespace {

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

/// Google Benchmark keeps argv[0], so the result must live until it has finished.
std::vector<std::string> benchmark_arguments(const char* program, const CommandLine& line) {
  std::vector<std::string> arguments = {program};
  if (line.scratch) {
    // Otherwise BENCHMARK_* variables in the user's environment would change what is measured.
    arguments.insert(arguments.end(),
                     {"--benchmark_filter=.", "--benchmark_repetitions=1",
                      "--benchmark_list_tests=false", "--benchmark_out_format=json"});
  }
  arguments.insert(arguments.end(), line.benchmark_flags.begin(), line.benchmark_flags.end());
  return arguments;
}

void initialize_benchmark(std::vector<std::string>& arguments) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size());
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  int count = static_cast<int>(pointers.size());
  benchmark::Initialize(&count, pointers.data());
  if (count > 1) {
    throw ParameterError("Google Benchmark has no flag '" + std::string(pointers[1]) + "'.");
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
  std::vector<std::string> arguments = benchmark_arguments(program, line);
  initialize_benchmark(arguments);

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

void run_program(std::span<char* const> arguments) {
  const Scenario scenario = peakmark_scenario();
  if (scenario.run == nullptr || *scenario.name == '\0') {
    throw std::logic_error("PEAKMARK_SCENARIO needs a .name and a .run function.");
  }
  const CommandLine line = read_command_line(arguments.subspan(1));
  assign_parameters(line.assignments);
  if (line.action == Action::kHelp || line.action == Action::kDescribe) {
    std::cout << (line.action == Action::kHelp ? describe_as_help : describe_as_json)(scenario);
    return;
  }

  if (line.action == Action::kPlan) {
    std::cout << plan_as_json(scenario);
    return;
  }

  std::optional<OwnScratchFolder> own_folder;
  use_scratch_folder(line.scratch ? *line.scratch : own_folder.emplace().path());
  if (line.action == Action::kRun) {
    if (line.scratch) let_drivers_take_over(line.benchmark_flags);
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
