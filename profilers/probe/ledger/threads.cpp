#include "probe/ledger/threads.hpp"

#include "probe/base/record_file.hpp"
#include "probe/base/settings.hpp"
#include "probe/stacks/unwinder.hpp"

namespace peakmark::probe {

Thread* ThreadList::find_abandoned() {
  // Looking at a few each time keeps the list within a small factor of the live threads.
  constexpr int kLooks = 3;
  for (int look = 0; look < kLooks && first_ != nullptr; ++look) {
    cursor_ = cursor_ == nullptr || cursor_->next == nullptr ? first_ : cursor_->next;
    if (system_call(SYS_tgkill, record_file.header().pid, cursor_->id, 0) == -ESRCH) return cursor_;
  }
  return nullptr;
}

Thread* ThreadList::add() {
  auto* const thread = arena.make<Thread>();
  if (thread == nullptr) return nullptr;
  thread->counters = record_file.append(record::Thread{.credit_bytes = record::kNoLease});
  if (thread->counters == nullptr) {
    thread->counters = arena.make<record::Thread>();
    if (thread->counters == nullptr) return nullptr;
    thread->counters->credit_bytes = record::kNoLease;
  }
  if (settings.has_stacks) {
    void* const memory = map_sparse(sizeof(Unwinder), 2 * page_bytes());
    if (memory == nullptr) return nullptr;
    thread->unwinder = new (memory) Unwinder;
  }
  thread->next = first_;
  store(first_, thread);
  return thread;
}

Thread* ThreadList::claim() {
  const Locked locked(lock_);
  Thread* thread = find_abandoned();
  if (thread == nullptr) thread = add();
  if (thread == nullptr) return nullptr;
  thread->id = static_cast<pid_t>(system_call(SYS_gettid));
  thread->handle = pthread_self();
  thread->name = names_.number_of_own();
  thread->last_block = 0;
  if (thread->unwinder != nullptr) thread->unwinder->start();
  thread->stack_cache.forget();
  return thread;
}

void ThreadList::expect_name() {
  const Locked locked(lock_);
  ThreadNames::expect_name();
}

void ThreadList::rename(Thread* known, pthread_t handle, std::string_view name) {
  const Locked locked(lock_);
  const std::uint32_t number = names_.number_of(name);
  if (known != nullptr) return store(known->name, number);
  // Threads that have ended may have had the same handle.
  for (Thread* thread = first_; thread != nullptr; thread = thread->next) {
    if (thread->handle == handle) store(thread->name, number);
  }
}

}  // namespace peakmark::probe
