// Copies every element of one array to another of the same shape and type.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <exception>
#include <list>
#include <optional>
#include <peakmark/budget.hpp>
#include <thread>
#include <utility>
#include <vector>

#include "chunks/chunk_cache.hpp"

namespace peakmark::copy {

using namespace chunks;

struct CopyOptions {
  /// Chunks on their way, and the threads' buffers and zstd contexts. 0 is off.
  std::uint64_t limit_bytes = 0;
  std::uint64_t cache_bytes = 0;
  std::uint64_t threads = 1;
};

/// What the threads share.
struct Job {
  const ChunkStore& source;
  const ChunkStore& dest;
  ByteLimiter limiter;
  ChunkCache cache;
  std::atomic<std::uint64_t> next_chunk = 0;
  std::atomic<std::uint64_t> chunks_written = 0;
  std::atomic<bool> has_failed = false;

  [[nodiscard]] std::uint64_t workspace_bytes() const {
    return std::max(source.read_workspace_bytes(), dest.write_workspace_bytes());
  }
  [[nodiscard]] std::uint64_t worker_bytes() const {
    return source.grid().chunk_bytes() + workspace_bytes();
  }
};

/// One thread's buffers, and the destination chunks that it has read and not yet written.
/// Each lease is declared before the memory that it covers, so it is released after it.
class Worker {
 public:
  explicit Worker(Job& job)
      : job_(job),
        lease_(job.limiter.acquire(job.worker_bytes())),
        source_chunk_(job.source.grid().chunk_bytes()),
        workspace_(job.workspace_bytes()) {}

  void read_chunks() {
    const std::uint64_t count = job_.dest.grid().chunk_count();
    for (std::uint64_t chunk = 0; !job_.has_failed && (chunk = job_.next_chunk++) < count;) {
      ByteLimiter::Lease lease = make_room();
      unwritten_.push_back({std::move(lease), Buffer(job_.dest.grid().chunk_bytes()), chunk});
      unwritten_.back().is_stored = gather(chunk, unwritten_.back().buffer.bytes());
    }
    // Another thread may be waiting for these bytes.
    if (job_.limiter.limit_bytes() != 0) write_chunks();
  }

  void write_chunks() {
    while (!unwritten_.empty()) write_oldest();
  }

  void drop_chunks() { unwritten_.clear(); }

 private:
  struct Unwritten {
    ByteLimiter::Lease lease;
    Buffer buffer;
    std::uint64_t chunk;
    bool is_stored = false;
  };

  /// Waits only while it holds no chunk, so some thread can always go on.
  ByteLimiter::Lease make_room() {
    // List nodes add up when chunks are tiny. A thread's first is free, so that a limit of
    // exactly two chunks is enough.
    constexpr std::uint64_t kNodeBytes = sizeof(Unwritten) + 2 * sizeof(void*);
    const std::uint64_t bytes = job_.dest.grid().chunk_bytes();
    const std::uint64_t limit = job_.limiter.limit_bytes();
    const bool can_read_ahead = limit == 0 || bytes + kNodeBytes <= limit;
    for (; !unwritten_.empty(); write_oldest()) {
      if (!can_read_ahead) continue;
      if (auto lease = job_.limiter.try_acquire(bytes + kNodeBytes)) return std::move(*lease);
    }
    return job_.limiter.acquire(bytes);
  }

  /// Fills a destination chunk. False if no source chunk under it has a file.
  bool gather(std::uint64_t chunk, Bytes decoded) {
    const Grid& from = job_.source.grid();
    const Grid& to = job_.dest.grid();
    const Box wanted = to.elements_of(chunk);
    for (std::size_t axis = 0; axis < to.rank; ++axis) {
      if (wanted.end[axis] - wanted.begin[axis] == to.chunk_shape[axis]) continue;
      job_.dest.fill(decoded);  // For the part beyond the array's edge.
      break;
    }

    bool any_is_stored = false;
    for_each_index(from.chunks_over(wanted), from.rank, [&](const Index& position) {
      const std::uint64_t source_chunk = from.chunk_at(position);
      const Box held = from.elements_of(source_chunk);
      Box shared;
      for (std::size_t axis = 0; axis < to.rank; ++axis) {
        shared.begin[axis] = std::max(held.begin[axis], wanted.begin[axis]);
        shared.end[axis] = std::min(held.end[axis], wanted.end[axis]);
      }
      const auto copy_rows = [&](Bytes source, bool is_stored) {
        any_is_stored = any_is_stored || is_stored;
        for_each_row(to, shared, [&](const Index& first, std::uint64_t bytes) {
          std::memcpy(&decoded[to.byte_offset(first, wanted.begin, to.chunk_shape)],
                      &source[from.byte_offset(first, held.begin, from.chunk_shape)], bytes);
        });
      };
      const auto load = [&](Bytes source) {
        return job_.source.read(source_chunk, source, workspace_.bytes());
      };
      job_.cache.read(source_chunk, source_chunk_.bytes(), load, copy_rows);
    });
    return any_is_stored;
  }

  void write_oldest() {
    // The node is freed before its lease is released.
    const Unwritten oldest = std::move(unwritten_.front());
    unwritten_.pop_front();
    if (!oldest.is_stored || job_.has_failed) return;  // A sparse array stays sparse.
    job_.dest.write(oldest.chunk, oldest.buffer.bytes(), workspace_.bytes());
    ++job_.chunks_written;
  }

  Job& job_;
  ByteLimiter::Lease lease_;
  Buffer source_chunk_;
  Buffer workspace_;
  std::list<Unwritten> unwritten_;
};

/// Runs a step on every worker at once, and throws the first fault when all have stopped.
inline void run_on_all(Job& job, std::list<Worker>& workers, void (Worker::*step)()) {
  std::exception_ptr first_fault;
  const auto record_fault = [&] {
    if (!job.has_failed.exchange(true)) first_fault = std::current_exception();
  };
  const auto run = [&](Worker& worker) {
    try {
      (worker.*step)();
    } catch (...) {
      record_fault();
      worker.drop_chunks();
    }
  };

  std::vector<std::thread> threads;
  try {
    for (Worker& worker : workers) {
      if (&worker != &workers.back()) threads.emplace_back(run, std::ref(worker));
    }
  } catch (...) {
    record_fault();
  }
  if (!workers.empty()) run(workers.back());
  for (std::thread& thread : threads) thread.join();
  if (first_fault) std::rethrow_exception(first_fault);
}

/// Reads ahead as far as the limit lets it, and writes to make room: with no limit, it reads
/// everything first. Throws MemoryLimitExceeded, before any work, if one thread cannot fit.
/// Returns the scenario's counters.
inline benchmark::UserCounters copy_array(const ChunkStore& source, const ChunkStore& dest,
                                          const CopyOptions& options) {
  Job job{source, dest, ByteLimiter(options.limit_bytes),
          ChunkCache(source.grid().chunk_bytes(), options.cache_bytes)};

  const std::uint64_t thread_bytes = job.worker_bytes() + dest.grid().chunk_bytes();
  std::uint64_t threads = std::min(options.threads, dest.grid().chunk_count());
  if (threads != 0) job.limiter.require_fits(thread_bytes);
  if (options.limit_bytes != 0) threads = std::min(threads, options.limit_bytes / thread_bytes);

  std::list<Worker> workers;
  while (workers.size() < threads) workers.emplace_back(job);
  run_on_all(job, workers, &Worker::read_chunks);
  if (options.limit_bytes == 0) run_on_all(job, workers, &Worker::write_chunks);

  return {{"threads_used", threads},
          {"cache_hits", job.cache.hits()},
          {"chunks_read", job.cache.misses()},
          {"chunks_written", job.chunks_written.load()},
          {"peak_in_flight_bytes", job.limiter.usage().peak_leased_bytes}};
}

}  // namespace peakmark::copy
