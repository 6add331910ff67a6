#pragma once

#include <cstdint>

#include "probe/base/entry_index.hpp"
#include "probe/ledger/block_sizes.hpp"
#include "probe/ledger/threads.hpp"

namespace peakmark::probe {

/// The heap's changes inside a benchmark's first timed loop.
///
/// Each of the loop's threads has its own account, since it is chance whether their peaks coincide.
/// A block stays in the account that gained it, whoever frees it. What is allocated in a pause is
/// in none, and an older block leaves the account of the timed thread that frees it. Other threads
/// work for the first account, while any of the loop's is timed.
class LoopLedger {
 public:
  /// The calling thread will run a loop. If the first has begun, it is over.
  void add_thread(Thread& thread, std::int64_t asked_iterations);
  void begin(Thread& thread);
  void set_timed(Thread& thread, bool is_timed);
  void finish(Thread& thread, std::int64_t iterations);

  [[nodiscard]] std::int64_t first_asked_iterations() const {
    return threads_.count() == 0 ? 0 : threads_[1]->asked_iterations;
  }
  [[nodiscard]] bool has_begun() const { return load(stage_) != Stage::waiting; }
  [[nodiscard]] bool is_running() const { return load(stage_) == Stage::running; }

  // These are for a running loop.
  /// Of a block that the thread allocates now.
  [[nodiscard]] std::uint32_t owner_for(const Thread& thread) const;
  void put_owner(const void* address, std::uint32_t owner);
  /// 0 for a block from before the loop.
  std::uint32_t take_owner(const void* address);
  /// In one step. Either may be null.
  void change(const Thread& thread, const Block* lost, const Block* gained);

 private:
  /// Not scoped, since Clang's atomic builtins take only integers.
  enum Stage : int { waiting, running, over };
  static constexpr std::uint32_t kPause = record::kMaxSite;

  record::Tally* tally_for(std::uint32_t owner, SiteId site);

  Lock lock_;
  Stage stage_ = Stage::waiting;
  std::uint32_t timed_count_ = 0;
  std::uint32_t finished_count_ = 0;
  EntryIndex<record::LoopThread, kPause - 1> threads_;
  EntryIndex<record::LoopTally> tallies_;
  BlockSizes* owners_ = nullptr;  ///< Each block has no size there, and its owner for a site.
};

}  // namespace peakmark::probe
