#include "probe/ledger/loop_ledger.hpp"

#include "probe/base/files.hpp"
#include "probe/ledger/tallies.hpp"

namespace peakmark::probe {

void LoopLedger::add_thread(Thread& thread, std::int64_t asked_iterations) {
  const Locked locked(lock_);
  if (has_begun()) return store(stage_, Stage::over);
  if (owners_ == nullptr) {
    owners_ = static_cast<BlockSizes*>(map_sparse(sizeof(BlockSizes), 3 * page_bytes()));
  }
  thread.loop_thread =
      threads_.number_of(mix(kHashSeed, threads_.count()), {.asked_iterations = asked_iterations});
  if (owners_ == nullptr || thread.loop_thread == 0) {
    record_file.set_flag(record::kLoopLost);
    store(stage_, Stage::over);
  }
}

void LoopLedger::begin(Thread& thread) {
  {
    const Locked locked(lock_);
    if (stage_ == Stage::over || thread.loop_thread == 0) return;
    store(stage_, Stage::running);
    threads_[thread.loop_thread]->start_ns = std::max<std::int64_t>(clock_ns(), 1);
  }
  set_timed(thread, true);
}

void LoopLedger::set_timed(Thread& thread, bool is_timed) {
  if (!is_running() || thread.loop_thread == 0 || thread.is_timed == is_timed) return;
  const record::LoopThread& own = *threads_[thread.loop_thread];
  if (own.start_ns == 0 || own.iterations != 0) return;
  thread.is_timed = is_timed;
  add_to(timed_count_, is_timed ? 1 : -1);
}

void LoopLedger::finish(Thread& thread, std::int64_t iterations) {
  set_timed(thread, false);
  const Locked locked(lock_);
  if (!is_running() || thread.loop_thread == 0) return;
  record::LoopThread& own = *threads_[thread.loop_thread];
  own.end_ns = clock_ns();
  store(own.iterations, iterations);
  if (++finished_count_ == threads_.count()) store(stage_, Stage::over);
}

std::uint32_t LoopLedger::owner_for(const Thread& thread) const {
  if (thread.loop_thread != 0) return thread.is_timed ? thread.loop_thread : kPause;
  return load(timed_count_) != 0 ? 1 : kPause;
}

void LoopLedger::put_owner(const void* address, std::uint32_t owner) {
  if (!owners_->put<true>(address, {.site = owner})) record_file.set_flag(record::kLoopLost);
}

std::uint32_t LoopLedger::take_owner(const void* address) {
  return owners_->take<true>(address).value_or(Block()).site;
}

record::Tally* LoopLedger::tally_for(std::uint32_t owner, SiteId site) {
  if (owner == 0 || owner == kPause) return nullptr;
  const std::uint32_t number = tallies_.number_of(mix(kHashSeed, std::uint64_t{owner} << 32 | site),
                                                  {.thread = owner, .tally = {.site = site}});
  if (number == 0) record_file.set_flag(record::kLoopLost);
  return number == 0 ? nullptr : &tallies_[number]->tally;
}

void LoopLedger::change(const Thread& thread, const Block* lost, const Block* gained) {
  const Locked locked(lock_);
  if (!is_running()) return;
  if (lost != nullptr) {
    const std::uint32_t owner = lost->loop_owner != 0 ? lost->loop_owner : owner_for(thread);
    if (record::Tally* const tally = tally_for(owner, lost->site)) {
      const auto bytes = static_cast<std::int64_t>(lost->bytes);
      add_loss(*tally, bytes, threads_[owner]->peak_bytes);
      threads_[owner]->live_bytes -= bytes;
    }
  }
  record::Tally* const tally =
      gained != nullptr ? tally_for(gained->loop_owner, gained->site) : nullptr;
  if (tally == nullptr) return;
  record::LoopThread& account = *threads_[gained->loop_owner];
  const auto bytes = static_cast<std::int64_t>(gained->bytes);
  add_gain(*tally, bytes, account.peak_bytes);
  account.live_bytes += bytes;
  account.peak_bytes = std::max(account.peak_bytes, account.live_bytes);
}

}  // namespace peakmark::probe
