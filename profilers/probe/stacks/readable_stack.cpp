#include "probe/stacks/readable_stack.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include <algorithm>

#include "probe/base/system_call.hpp"
#include "probe/linking/linking.hpp"

namespace peakmark::probe {
namespace {

/// The kernel maps nothing this near to the first thread's stack, or as near as its limit.
constexpr std::uintptr_t kNearBytes = 64 << 20;
/// StackCache counts the words of a stack in 32 bits.
constexpr std::uintptr_t kMostStackBytes = std::uintptr_t{16} << 30;

std::uintptr_t page_of(std::uintptr_t address) { return address & ~(page_bytes() - 1); }

/// A futex compares the word and returns at once, and nearly every seccomp filter allows one.
bool is_readable(std::uintptr_t page) {
  constexpr std::uint32_t kUnlikelyWord = 0x6b61'6570;
  constexpr timespec kNoWait{};
  const long result = system_call(SYS_futex, page, FUTEX_WAIT_PRIVATE, kUnlikelyWord, &kNoWait);
  return result == -EAGAIN || result == -ETIMEDOUT;
}

}  // namespace

void ReadableStack::start() {
  // At the top of its stack, the first thread has its arguments, and any other its descriptor.
  is_first_thread_ = pthread_self() == linkage.first_thread;
  own_ = {page_of(is_first_thread_ ? getauxval(AT_RANDOM) : pthread_self()), page_bytes()};
  rlimit limit{.rlim_cur = kMostStackBytes};
  if (is_first_thread_ && system_call(SYS_prlimit64, 0, RLIMIT_STACK, nullptr, &limit) != 0) {
    limit = {};
  }
  const auto bytes = std::clamp<std::uintptr_t>(limit.rlim_cur, kNearBytes, kMostStackBytes);
  lowest_ = own_.begin - std::min(bytes, own_.begin);
}

Window ReadableStack::learn(std::uintptr_t address) {
  const std::uintptr_t page = page_of(address);
  const auto grow_to = [this](std::uintptr_t begin) {
    own_ = {begin, own_.begin + own_.bytes - begin};
  };
  if (is_first_thread_ && page >= lowest_ && page < own_.begin) grow_to(page);
  // Another thread's stack ends at its guard page.
  while (page >= lowest_ && page < own_.begin && own_.begin - page <= kNearBytes) {
    if (is_readable(own_.begin - page_bytes())) {
      grow_to(own_.begin - page_bytes());
    } else {
      lowest_ = own_.begin;
    }
  }
  return is_own(address) ? own_ : Window{page, page_bytes()};
}

Window ReadableStack::window_for(std::uintptr_t from, std::uintptr_t to, Window window) const {
  if (own_.covers(from, to)) return own_;
  const std::uintptr_t first = page_of(from);
  const std::uintptr_t end = round_up(to, page_bytes());
  if (end <= first) return {};
  for (std::uintptr_t page = first; page != end; page += page_bytes()) {
    if (!window.covers(page, page + page_bytes()) && !is_readable(page)) return {};
  }
  return {first, end - first};
}

}  // namespace peakmark::probe
