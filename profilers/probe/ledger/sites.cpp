#include "probe/ledger/sites.hpp"

#include "probe/ledger/tallies.hpp"
#include "probe/linking/linking.hpp"
#include "probe/python/interpreter.hpp"
#include "probe/stacks/rule_cache.hpp"

namespace peakmark::probe {

std::uint32_t SiteList::node_for(std::uint32_t caller, record::Node node) {
  node.caller = caller;
  const std::uint64_t hash = mix(kHashSeed, std::uint64_t{caller} << 32 | node.module);
  const std::uint32_t number = is_full_ ? 0 : nodes_.number_of(mix(hash, node.offset), node);
  if (number == 0) is_full_ = true;
  return number;
}

std::uint32_t SiteList::node_for(const Unwinder* unwinder, const PythonPart& python) {
  std::uint32_t node = python.waiting_node;
  if (node != 0) node = node_for(node, {.module = record::kPythonFrame | record::kOtherThread});
  std::span<const PythonStack::Level> levels;
  if (python.stack != nullptr) levels = python.stack->levels();
  const bool folds_interpreter = !levels.empty();
  if (folds_interpreter && python.stack->is_too_deep()) {
    node = node_for(node, {.offset = record::kOmittedFrames});
  }
  const auto add_levels_above = [&](std::uintptr_t slot) {
    for (; !levels.empty() && levels[0].anchor >= slot; levels = levels.subspan(1)) {
      if (levels[0].line.owner != PythonLine::nobody) node = node_for(node, levels[0].line.node());
    }
  };
  if (unwinder != nullptr) {
    unwinder->for_each_frame([&](std::uintptr_t return_address, std::uintptr_t slot) {
      add_levels_above(slot);
      if (folds_interpreter && interpreter.range.contains(reinterpret_cast<void*>(return_address)))
        return;
      node = node_for(node, return_address == record::kOmittedFrames
                                ? record::Node{.offset = record::kOmittedFrames}
                                : modules_.node_at(return_address - 1));
    });
  }
  add_levels_above(0);
  return node;
}

SiteId SiteList::add(const Unwinder* unwinder, const PythonPart& python, std::uint64_t hash,
                     Use use) {
  if (load(is_full_)) return 0;
  const Locked locked(lock_);
  if (const SiteId site = by_addresses_.find(hash)) return site;

  const std::uint32_t node = node_for(unwinder, python);
  const std::uint64_t key = std::uint64_t{node} << 32 | use.number();
  const SiteId site =
      is_full_ ? 0 : entries_.number_of(mix(kHashSeed, key), {node, use.memory, use.thread_name});
  if (site == 0) {
    is_full_ = true;
  } else if (by_addresses_.reserve()) {
    by_addresses_.insert(hash, site);
  }
  return site;
}

[[gnu::always_inline]] inline void SiteList::read_python_stack(Thread& thread) {
  if (thread.python == nullptr && interpreter.thread_state() != 0) [[unlikely]] {
    thread.python = static_cast<PythonStack*>(map_sparse(sizeof(PythonStack), 3 * page_bytes()));
  }
  if (thread.python != nullptr) thread.python->read(python_functions_, python_readers_);
}

std::uint32_t SiteList::publish_python_stack(Thread& thread) {
  read_python_stack(thread);
  if (thread.python == nullptr) return 0;
  const PythonStack& stack = *thread.python;
  const bool is_users = stack.has_users_code() || pthread_self() == linkage.first_thread;
  if (!is_users || stack.levels().empty()) return 0;

  std::uint32_t node = python_nodes_.find(stack.hash());
  if (node == 0 && !load(is_full_)) {
    const Locked locked(lock_);
    node = node_for(nullptr, {&stack});
    if (node != 0 && python_nodes_.reserve()) python_nodes_.insert(stack.hash(), node);
  }
  waiting_line.note_activity(node);
  return node;
}

[[gnu::always_inline]] inline SiteList::PythonPart SiteList::read_python(Thread& thread) {
  std::uint32_t waiting_node = 0;
  // Starting the first other thread allocates, and so publishes the stack.
  if (is_single_threaded()) {
    read_python_stack(thread);
  } else if (publish_python_stack(thread) == 0 && pthread_self() != linkage.first_thread) {
    waiting_node = waiting_line.node();
  }
  return {thread.python, waiting_node,
          mix(kHashSeed + waiting_node, thread.python != nullptr ? thread.python->hash() : 0)};
}

void SiteList::wait_for_python_readers() const {
  if (!interpreter.is_finalizing()) return;
  constexpr timespec kNap{.tv_nsec = 100'000};
  std::atomic_thread_fence(std::memory_order_seq_cst);
  for (int readers = 0; (readers = load(python_readers_)) != 0;) {
    system_call(SYS_futex, &python_readers_, FUTEX_WAIT_PRIVATE, readers, &kNap);
  }
}

SiteList::Found SiteList::find_in_python(Thread& thread, const HookFrame* frame, Use use) {
  const PythonPart python = read_python(thread);
  if (python.has_native_frames()) {
    record::Tally* const tally = thread.stack_cache.guess(frame, salt_for(use) + python.hash);
    if (tally != nullptr) return {tally, tally->site};
  }
  return {nullptr, search(thread, frame, use, python)};
}

SiteId SiteList::search(Thread& thread, const HookFrame* frame, Use use, const PythonPart& python) {
  const std::uint64_t salt = salt_for(use) + python.hash;
  const bool has_native_frames = python.has_native_frames();
  const record::Tally* const guessed =
      has_native_frames ? thread.stack_cache.guess_again(frame, salt) : nullptr;
  if (guessed != nullptr) return guessed->site;

  const std::uint64_t hash =
      (has_native_frames ? thread.unwinder->unwind(frame) : 0) + python.hash + use.number();
  const SiteId site = by_addresses_.find(hash);
  // Many stacks are met only once, and would crowd out the rest.
  if (site == 0) return add(has_native_frames ? thread.unwinder : nullptr, python, hash, use);
  if (record::Tally* const tally = has_native_frames ? find_tally(thread, site) : nullptr) {
    thread.stack_cache.learn(frame, salt, *thread.unwinder, *tally);
  }
  return site;
}

void SiteList::forget_unloaded_code() {
  const Locked locked(lock_);
  if (modules_.forget_if_any_unloaded()) {
    by_addresses_.clear();
    store(salt_, mix(salt_, kHashSeed));
  }
  // A forked child also has rules for modules that only its parent listed.
  rule_cache.clear();
}

}  // namespace peakmark::probe
