#pragma once

#include <cstdint>
#include <utility>

#include "probe/ledger/threads.hpp"

namespace peakmark::probe {

/// The Python stack that a library's own threads are taken to work for. The user's threads publish
/// theirs, as nodes of the record, since no thread can safely read another's frames.
class WaitingLine {
 public:
  /// That of a thread which is inside a native library, or else the last one to allocate.
  [[nodiscard]] std::uint32_t node() const {
    const std::uint32_t calling = load(calling_);
    return calling != 0 ? calling : load(latest_);
  }

  void note_activity(std::uint32_t node) {
    if (load(latest_) != node) store(latest_, node);
  }

  void enter_library(Thread& thread, std::uint32_t node) {
    const Locked locked(lock_);
    if (thread.calling_node != 0 || node == 0) return;
    thread.calling_node = node;
    thread.earlier_caller = std::exchange(last_caller_, &thread);
    store(calling_, node);
  }

  void leave_library(Thread& thread) {
    if (thread.calling_node == 0) return;
    const Locked locked(lock_);
    Thread** link = &last_caller_;
    while (*link != &thread) link = &(*link)->earlier_caller;
    *link = thread.earlier_caller;
    thread.calling_node = 0;
    store(calling_, last_caller_ == nullptr ? 0 : last_caller_->calling_node);
  }

 private:
  alignas(64) std::uint32_t latest_ = 0;
  std::uint32_t calling_ = 0;
  alignas(64) Lock lock_;
  Thread* last_caller_ = nullptr;
};

}  // namespace peakmark::probe
