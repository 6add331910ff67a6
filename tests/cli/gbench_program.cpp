// An ordinary Google Benchmark program, which knows nothing of peakmark.

#include <benchmark/benchmark.h>

#include <barrier>
#include <cmath>
#include <cstdio>
#include <vector>

namespace {

constexpr std::size_t kMib = 1 << 20;

void hold(benchmark::State& state, std::size_t mib) {
  for ([[maybe_unused]] auto _ : state) {
    std::vector<char> block(mib * kMib, 1);
    benchmark::DoNotOptimize(block.data());
  }
  state.counters["mib"] = static_cast<double>(mib);
  state.counters["turns"] = static_cast<double>(state.iterations());
  state.counters["undefined"] = std::nan("");
}

void fill_cache(benchmark::State& state) {
  static std::vector<char> cache;
  for ([[maybe_unused]] auto _ : state) cache.resize(8 * kMib);
}

void hold_in_each_thread(benchmark::State& state) {
  static std::barrier all_hold(4);
  for ([[maybe_unused]] auto _ : state) {
    std::vector<char> block(4 * kMib, 1);
    benchmark::DoNotOptimize(block.data());
    all_hold.arrive_and_wait();
  }
}

void give_up(benchmark::State& state) { state.SkipWithError("the input is missing"); }

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): a failure should end the test loudly.
int main(int argc, char** argv) {
  std::puts("A banner, which is not a benchmark's name");
  benchmark::RegisterBenchmark("hold/1", hold, 1);
  benchmark::RegisterBenchmark("hold/16", hold, 16);
  benchmark::RegisterBenchmark(R"(odd<a, b>(c*)[1]+{2}|^$.\d? "é")", hold, 2);
  benchmark::RegisterBenchmark("-odd\nlines", hold, 3);
  benchmark::RegisterBenchmark("odd\x1b[2J\xff", hold, 4);
  benchmark::RegisterBenchmark("cache", fill_cache);
  benchmark::RegisterBenchmark("threads", hold_in_each_thread)->Threads(4);
  benchmark::RegisterBenchmark("give_up", give_up);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}
