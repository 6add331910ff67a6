// Counts its own allocations for Google Benchmark's MemoryManager.

#include <benchmark/benchmark.h>

#include <cstdlib>
#include <map>
#include <regex>
#include <string>

namespace {

struct Counts {
  std::int64_t allocations = 0;
  std::int64_t allocated_bytes = 0;
} counts;

struct Manager : benchmark::MemoryManager {
  void Start() override { counts = {}; }
  // Versions differ in which of the two they call.
  void Stop(Result* result) { Stop(*result); }  // NOLINT(modernize-use-override)
  void Stop(Result& result) {                   // NOLINT(modernize-use-override)
    result.num_allocs = counts.allocations;
    result.total_allocated_bytes = counts.allocated_bytes;
  }
};

void empty(benchmark::State& state) {
  for ([[maybe_unused]] auto _ : state) benchmark::ClobberMemory();
}

void table(benchmark::State& state) {
  for ([[maybe_unused]] auto _ : state) {
    std::map<int, std::string> rows;
    for (int i = 0; i < 100; ++i) rows[i].assign(i, 'x');
  }
}

void regex(benchmark::State& state) {
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(std::regex_match("abab12", std::regex("(ab)+1.")));
  }
}

}  // namespace

void* operator new(std::size_t bytes) {
  counts.allocations += 1;
  counts.allocated_bytes += static_cast<std::int64_t>(bytes);
  return std::malloc(bytes);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }

BENCHMARK(empty);
BENCHMARK(table);
BENCHMARK(regex);

// NOLINTNEXTLINE(bugprone-exception-escape): a failure should end the test loudly.
int main(int argc, char** argv) {
  Manager manager;
  benchmark::RegisterMemoryManager(&manager);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}
