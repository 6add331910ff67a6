#include <benchmark/benchmark.h>

#include <string>

void parse(benchmark::State& state) {
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(std::string(1000, 'x').find('y'));
}

BENCHMARK(parse)->Name("Parse");
