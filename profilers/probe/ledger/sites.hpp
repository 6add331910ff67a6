#pragma once

#include <cstdint>

#include "probe/ledger/block_sizes.hpp"
#include "probe/ledger/threads.hpp"
#include "probe/ledger/waiting_line.hpp"
#include "probe/python/interpreter.hpp"
#include "probe/stacks/stack_tree.hpp"
#include "probe/stacks/unwinder.hpp"

namespace peakmark::probe {

/// Numbers each distinct stack, and writes it to the record once.
class SiteList {
 public:
  struct Found {
    record::Tally* tally;  ///< The thread's own for the site, if its stack was recognised at once.
    SiteId site;           ///< 0 when there is no space for a new one.
  };

  /// For the call to a hook.
  [[gnu::always_inline]] Found find(Thread& thread, const HookFrame* frame, Memory memory) {
    const Use use{memory, load(thread.name)};
    if (interpreter.is_known()) [[unlikely]]
      return find_in_python(thread, frame, use);
    record::Tally* const tally = thread.stack_cache.guess(frame, salt_for(use));
    if (tally != nullptr) [[likely]]
      return {tally, tally->site};
    return {nullptr, search(thread, frame, use, kNoPython)};
  }

  [[nodiscard]] SiteId count() const { return load(count_); }

  /// Drops whatever was learnt of the addresses of libraries that are gone.
  void forget_unloaded_code();

  /// If the thread is one of the user's, notes that it is active, and gives the node of its Python
  /// frames. Otherwise 0.
  std::uint32_t publish_python_stack(Thread& thread);
  /// Call before memory is given back: a finalizing interpreter frees the frames of other threads.
  void wait_for_python_readers() const;

  WaitingLine waiting_line;

 private:
  using Use = record::SiteUse;

  /// What a stack has besides its native frames.
  struct PythonPart {
    const PythonStack* stack;
    std::uint32_t waiting_node;
    std::uint64_t hash;

    [[nodiscard]] bool has_native_frames() const {
      return stack == nullptr || !stack->is_in_import();
    }
  };
  static constexpr PythonPart kNoPython{};

  [[nodiscard]] std::uint64_t salt_for(Use use) const {
    return load(salt_) + use.number() * kHashSeed;
  }
  Found find_in_python(Thread& thread, const HookFrame* frame, Use use);
  /// For when the first guess has failed.
  SiteId search(Thread& thread, const HookFrame* frame, Use use, const PythonPart& python);
  void read_python_stack(Thread& thread);
  PythonPart read_python(Thread& thread);
  /// Either of the first two may be absent.
  SiteId add(const Unwinder* unwinder, const PythonPart& python, std::uint64_t hash, Use use);
  /// The caller of these two holds the lock.
  void give_to_tree(const Unwinder* unwinder, const PythonPart& python);
  SiteId add_new(std::uint64_t identity, Use use);

  /// Only a cache: places outlast an unloading, but take longer to find.
  HashCache by_addresses_;
  std::uint64_t salt_ = 0;  ///< It changes at each unloading.
  alignas(64) Lock lock_;
  HashIndex by_places_;
  SiteId count_ = 0;
  PythonFunctions python_functions_;
  HashIndex python_nodes_;  ///< By the hash of a PythonStack.
  alignas(64) int python_readers_ = 0;
  alignas(64) StackTree tree_;
};

}  // namespace peakmark::probe
