// Timed loops whose figures are known by construction. $WORSE makes some of them worse.

#include <benchmark/benchmark.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <deque>
#include <random>
#include <thread>
#include <vector>

namespace {

using benchmark::State;
using Bytes = std::vector<char>;

constexpr std::size_t kKib = 1 << 10;
constexpr std::size_t kMib = 1 << 20;

bool is_worse() { return std::getenv("WORSE") != nullptr; }

[[gnu::noinline]] Bytes make(std::size_t size) {
  Bytes bytes(size);
  benchmark::DoNotOptimize(bytes.data());
  return bytes;
}

[[gnu::noinline]] void encode(std::size_t size) {
  Bytes scratch(size);
  benchmark::DoNotOptimize(scratch.data());
}

[[gnu::noinline]] void remember(std::size_t size, bool forgets_to_free) {
  void* entry = std::malloc(size);
  benchmark::DoNotOptimize(entry);
  if (!forgets_to_free) std::free(entry);
}  // NOLINT(clang-analyzer-unix.Malloc): the leak is the point.

void quiet(State& state) {
  encode(is_worse() ? 4096 : 64);
  while (state.KeepRunning()) benchmark::ClobberMemory();
  encode(is_worse() ? 4096 : 64);
}

void after_set_up(State& state) {
  encode(8 * kMib);
  for ([[maybe_unused]] auto _ : state) encode(is_worse() ? 202 * kKib : 170 * kKib);
}

/// The same bytes in more pieces.
void pieces(State& state) {
  for ([[maybe_unused]] auto _ : state) {
    make(4 * kKib);
    for (int i = 0; i < 1000; ++i) make(40);
    if (is_worse()) encode(1);
  }
}

void leak(State& state) {
  for ([[maybe_unused]] auto _ : state) remember(3, is_worse());
}

void paused(State& state) {
  Bytes input = make(kMib);
  Bytes output;
  for ([[maybe_unused]] auto _ : state) {
    state.PauseTiming();
    input = make(is_worse() ? 2000 : 1000);
    output = Bytes();
    remember(10, true);
    state.ResumeTiming();
    output = make(100);
    input = Bytes();
  }
}

void static_cache(State& state) {
  static Bytes cache;
  for ([[maybe_unused]] auto _ : state) cache.resize(kMib);
}

void local_cache(State& state) {
  Bytes cache;
  for ([[maybe_unused]] auto _ : state) cache.resize(kMib);
}

void ring(State& state) {
  std::array<Bytes, 8> slots;
  std::size_t next = 0;
  for ([[maybe_unused]] auto _ : state) slots.at(next++ % slots.size()).resize(kKib);
}

/// Each iteration replaces an entry that was made before the loop.
void evicts(State& state) {
  std::vector<Bytes> entries(2000, Bytes(100));
  std::size_t next = 0;
  for ([[maybe_unused]] auto _ : state) entries.at(next++ % entries.size()) = make(100);
}

/// It allocates once in 128 iterations.
void slow_leak(State& state) {
  std::deque<int> log;
  for ([[maybe_unused]] auto _ : state) log.push_back(1);
}

void batch(State& state) {
  while (state.KeepRunningBatch(1000)) {
    encode(2000);
    if (is_worse()) encode(1);
  }
}

void threads(State& state) {
  Bytes kept = make(500);
  for ([[maybe_unused]] auto _ : state) {
    encode(kMib);
    kept = make(500);
  }
}

void helper_thread(State& state) {
  for ([[maybe_unused]] auto _ : state) std::thread(encode, kMib).join();
}

/// It has input for so many iterations, and no more.
void counted(State& state) {
  static Bytes cache;
  std::int64_t left = state.range(0);
  for ([[maybe_unused]] auto _ : state) {
    if (--left < 0) std::abort();
    cache.resize(kKib);
    encode(50);
  }
}

void random_sizes(State& state) {
  std::random_device source;
  for ([[maybe_unused]] auto _ : state) encode(1 + source() % 4096);
}

/// It frees more of its set-up than it may leak.
void drains(State& state) {
  std::vector<Bytes> entries(2000, Bytes(100));
  std::size_t next = 0;
  for ([[maybe_unused]] auto _ : state) {
    entries.at(next++) = Bytes();
    remember(30, is_worse());
  }
}

/// Only its speed changes.
void periodic(State& state) {
  int count = 0;
  for ([[maybe_unused]] auto _ : state) {
    if (!is_worse()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (++count % 8 == 0) encode(kKib);
  }
}

/// Its small blocks come and go between two samples, and no large release has the probe look.
void brief_spike(State& state) {
  for ([[maybe_unused]] auto _ : state) {
    const std::vector<Bytes> blocks(20, Bytes(100 * kKib));
    benchmark::DoNotOptimize(blocks.data());
  }
}

void prepare(const State& /*state*/) { encode(kMib); }

void runs_once(State& state) {
  for ([[maybe_unused]] auto _ : state) {
    if (state.max_iterations > 1) std::abort();
  }
}

void declines(State& state) {
  state.SkipWithError("no such device");
  for ([[maybe_unused]] auto _ : state) std::abort();
}

void finds_a_fault(State& state) {
  for ([[maybe_unused]] auto _ : state) {
    state.SkipWithError("a wrong answer");
    break;
  }
}

struct Table : benchmark::Fixture {
  using Fixture::SetUp;
  using Fixture::TearDown;
  void SetUp(const State& /*state*/) override { rows = make(kMib); }
  void TearDown(const State& /*state*/) override { rows = make(2 * kMib); }
  Bytes rows;
};

}  // namespace

BENCHMARK_F(Table, fixture)(State& state) {
  for ([[maybe_unused]] auto _ : state) encode(300);
}

BENCHMARK(quiet);
BENCHMARK(after_set_up);
BENCHMARK(pieces);
BENCHMARK(leak);
BENCHMARK(paused);
BENCHMARK(static_cache);
BENCHMARK(local_cache);
BENCHMARK(ring);
BENCHMARK(evicts);
BENCHMARK(slow_leak);
BENCHMARK(batch);
BENCHMARK(threads)->Threads(4);
BENCHMARK(helper_thread);
BENCHMARK(counted)->Arg(10)->Iterations(10);
BENCHMARK(counted)->Arg(1)->Iterations(1);
BENCHMARK(after_set_up)->Repetitions(2);
BENCHMARK(after_set_up)->MinTime(0.01);
BENCHMARK(random_sizes);
BENCHMARK(brief_spike);
BENCHMARK(drains);
BENCHMARK(periodic);
BENCHMARK(threads)->Name("prepared")->Setup(prepare)->Teardown(prepare)->Threads(2);
BENCHMARK(runs_once);
BENCHMARK(declines);
BENCHMARK(finds_a_fault);
// NOLINTNEXTLINE(bugprone-exception-escape): a failure should end the test loudly.
BENCHMARK_MAIN();
