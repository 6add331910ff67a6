// Benchmarks behind the kinds of main that projects write. $HABIT picks one.

#include <benchmark/benchmark.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

namespace {

void hold(benchmark::State& state) {
  if (state.range(0) == 0) return state.SkipWithError("nothing to hold");
  for ([[maybe_unused]] auto _ : state) {
    std::vector<char> block(state.range(0));
    benchmark::DoNotOptimize(block.data());
  }
}

}  // namespace

BENCHMARK(hold)->Arg(5)->Arg(50)->Arg(0);

// NOLINTNEXTLINE(bugprone-exception-escape): a failure should end the test loudly.
int main(int argc, char** argv) {
  const char* const given = std::getenv("HABIT");
  const std::string habit = given != nullptr ? given : "";
  if (habit == "prints-a-seed") std::cout << "a banner\nseed: " << getpid() << "5\n";
  if (habit == "prints-no-newline") std::cout << "loading as " << getpid() << "... ";
  if (habit == "needs-its-variable" && std::getenv("BENCHMARK_DATA") == nullptr) return 1;
  benchmark::Initialize(&argc, argv);
  for (int line = getpid() % 3; habit == "varies-its-lines" && line > 0; --line) {
    std::cout << "tried port " << getpid() + line << "\n";
  }
  if (habit == "fails-if-none-ran") {
    const std::size_t count = benchmark::RunSpecifiedBenchmarks();
    std::cout << (count == 0 ? "nothing ran\nat all" : "ran " + std::to_string(count)) << "\n";
    return count == 0 ? 1 : 0;
  }
  benchmark::ConsoleReporter display;
  benchmark::ConsoleReporter file;
  benchmark::RunSpecifiedBenchmarks(&display, habit == "own-file-reporter" ? &file : nullptr);
  if (habit == "signs-off") std::cout << "done in " << getpid() << " ms\nbye";
  return 0;
}
