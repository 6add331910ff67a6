#include "probe/ledger/sites.hpp"

#include "probe/ledger/process_state.hpp"
#include "probe/ledger/tallies.hpp"
#include "probe/linking/linking.hpp"
#include "probe/python/interpreter.hpp"
#include "probe/stacks/rule_cache.hpp"

namespace peakmark::probe {

static_assert(StackTree::kMaxFrames > Unwinder::kMaxFrames + PythonStack::kMaxFrames + 4);

void SiteList::give_to_tree(const Unwinder* unwinder, const PythonPart& python) {
  tree_.begin(python.waiting_node);
  if (python.waiting_node != 0)
    tree_.add_line({.module = record::kPythonFrame | record::kOtherThread});
  std::span<const PythonStack::Level> levels;
  if (python.stack != nullptr) levels = python.stack->levels();
  const bool folds_interpreter = !levels.empty();
  if (folds_interpreter && python.stack->is_too_deep()) tree_.add_call(record::kOmittedFrames);
  const auto add_levels_above = [&](std::uintptr_t slot) {
    for (; !levels.empty() && levels[0].anchor >= slot; levels = levels.subspan(1)) {
      if (levels[0].line.owner != PythonLine::nobody) tree_.add_line(levels[0].line.place());
    }
  };
  if (unwinder != nullptr) {
    unwinder->for_each_frame([&](std::uintptr_t return_address, std::uintptr_t slot) {
      add_levels_above(slot);
      if (folds_interpreter && interpreter.range.contains(reinterpret_cast<void*>(return_address)))
        return;
      tree_.add_call(return_address);
    });
  }
  add_levels_above(0);
}

SiteId SiteList::add_new(std::uint64_t identity, Use use) {
  const SiteId site = count_ + 1;
  if (site > record::kMaxSite || !by_places_.reserve() || !tree_.write(use)) {
    record_file.note_lost(record::Kind::stacks);
    return 0;
  }
  if (use.memory != Memory::heap) process.site_totals.add(site, use.memory);
  by_places_.insert(identity, site);
  store(count_, site);
  return site;
}

SiteId SiteList::add(const Unwinder* unwinder, const PythonPart& python, std::uint64_t hash,
                     Use use) {
  const Locked locked(lock_);
  if (const SiteId site = by_addresses_.find(hash)) return site;

  give_to_tree(unwinder, python);
  const std::uint64_t identity = mix(tree_.hash(), ~std::uint64_t{use.number()});
  const SiteId known = by_places_.find(identity);
  const SiteId site = known != 0 ? known : add_new(identity, use);
  if (site != 0) by_addresses_.insert(hash, site, known != 0);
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
  if (node == 0 && !tree_.is_full()) {
    const Locked locked(lock_);
    give_to_tree(nullptr, {&stack});
    node = tree_.write(std::nullopt).value_or(0);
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
  if (tree_.forget_unloaded_code()) {
    by_addresses_.clear();
    store(salt_, mix(salt_, kHashSeed));
  }
  // A forked child also has rules for modules that only its parent listed.
  rule_cache.clear();
}

}  // namespace peakmark::probe
