#include <algorithm>
#include <peakmark/scenario.hpp>
#include <random>
#include <vector>

const peakmark::SizeParameter size("size", "8MiB", "Bytes to sort.");
const peakmark::FlagParameter stable("stable", "false", "Keep equal numbers in order.");

void sort_numbers(benchmark::State& state) {
  std::vector<std::uint64_t> numbers(*size / 8);
  for ([[maybe_unused]] auto _ : state) {
    std::generate(numbers.begin(), numbers.end(), std::mt19937_64(1));
    const peakmark::Phase phase("sort");
    if (*stable) std::stable_sort(numbers.begin(), numbers.end());
    if (!*stable) std::sort(numbers.begin(), numbers.end());
  }
  peakmark::check(std::is_sorted(numbers.begin(), numbers.end()), "the numbers are out of order.");
  state.counters["numbers"] = static_cast<double>(numbers.size());
}

PEAKMARK_SCENARIO(.name = "sort", .help = "What does a stable sort cost?", .run = sort_numbers)
