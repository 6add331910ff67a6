#pragma once

#include <cstdint>

#include "probe/ledger/block_sizes.hpp"
#include "probe/ledger/threads.hpp"
#include "probe/ledger/waiting_line.hpp"
#include "probe/stacks/modules.hpp"
#include "probe/stacks/unwinder.hpp"

namespace peakmark::probe {

/// Numbers each distinct stack, and writes it to the record once.
class SiteList {
 public:
  /// The site of the call to a hook; 0 when there is no space for a new one.
  [[gnu::always_inline]] SiteId site_of(Thread& thread, const HookFrame* frame, Memory memory) {
    const record::Tally* const tally = guess_tally(thread, frame, memory);
    return tally != nullptr ? tally->site : search(thread, frame, memory);
  }

  /// The first half of site_of: the thread's tally for the site, or null.
  [[nodiscard, gnu::always_inline]] record::Tally* guess_tally(const Thread& thread,
                                                               const HookFrame* frame,
                                                               Memory memory) const {
    return thread.stack_cache.guess(frame, salt_for(memory));
  }
  /// The second half, for when the guess has failed, as it always does in a Python process.
  SiteId search(Thread& thread, const HookFrame* frame, Memory memory);

  [[nodiscard]] const auto& entries() const { return entries_; }

  /// Drops whatever was learnt of the addresses of libraries that are gone.
  void forget_unloaded_code();

  /// If the thread is one of the user's, notes that it is active, and gives the node of its Python
  /// frames. Otherwise 0.
  std::uint32_t publish_python_stack(Thread& thread);
  /// Call before memory is given back: a finalizing interpreter frees the frames of other threads.
  void wait_for_python_readers() const;

  WaitingLine waiting_line;

 private:
  /// What a site has besides its native frames.
  struct PythonPart {
    const PythonStack* stack = nullptr;
    std::uint32_t waiting_node = 0;
    std::uint64_t hash = 0;
  };

  [[nodiscard]] std::uint64_t salt_for(Memory memory) const {
    return load(salt_) + static_cast<std::uint32_t>(memory) * kHashSeed;
  }
  PythonPart read_python(Thread& thread);
  /// Either of the first two may be absent.
  SiteId add(const Unwinder* unwinder, const PythonPart& python, std::uint64_t hash, Memory memory);
  /// These give 0 once the record is full. The caller holds the lock.
  std::uint32_t node_for(const Unwinder* unwinder, const PythonPart& python);
  std::uint32_t node_for(std::uint32_t caller, record::Node node);

  /// Only a cache: the other two go by module and offset, which outlast an unloading.
  HashIndex by_addresses_;
  std::uint64_t salt_ = 0;  ///< It changes at each unloading.
  alignas(64) EntryIndex<record::Site, SmallCell<true>::kMaxSite> entries_;
  alignas(64) Lock lock_;
  EntryIndex<record::Node> nodes_;
  ModuleList modules_;
  bool is_full_ = false;
  PythonFunctions python_functions_;
  HashIndex python_nodes_;  ///< By the hash of a PythonStack.
  alignas(64) int python_readers_ = 0;
};

}  // namespace peakmark::probe
