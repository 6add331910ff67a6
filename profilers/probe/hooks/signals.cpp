// A signal's handler may allocate, fork, exit or jump away, whatever it has interrupted. So the
// probe stands in front of each: it makes the signal wait while the ledger is half changed, and
// lets the handler's calls be recorded while the allocator runs. That is not waited for, since it
// may itself wait for a thread that a garbage collector has stopped.
#include <ucontext.h>

#include <array>
#include <csignal>
#include <utility>

#include "probe/linking/linking.hpp"
#include "probe/process/process.hpp"

namespace peakmark::probe {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);
using SignalSet = std::uint64_t;

constexpr int kSignalCount = 64;

/// The program's own, without and with SA_SIGINFO. Each kind has its own wrapper, so that a
/// handler never gets the arguments of the other.
constinit std::array<std::array<void*, kSignalCount + 1>, 2> handlers{};

constexpr SignalSet bit_of(int number) { return SignalSet{1} << (number - 1); }

#if defined(__x86_64__)

/// These come from the instruction that was interrupted, which would only raise them again.
constexpr SignalSet kFaults = bit_of(SIGSEGV) | bit_of(SIGBUS) | bit_of(SIGILL) | bit_of(SIGFPE) |
                              bit_of(SIGTRAP) | bit_of(SIGSYS) | bit_of(SIGABRT);

struct KernelAction {
  Handler handler;
  unsigned long flags;
  void* restorer;
  SignalSet mask;
};

/// For a signal that is blocked. Real-time signals keep their order, so none may go behind another.
bool send_again(int number, const siginfo_t* info) {
  SignalSet pending = 0;
  if (number >= __SIGRTMIN) system_call(SYS_rt_sigpending, &pending, sizeof pending);
  const siginfo_t blank{};
  return (pending & bit_of(number)) == 0 &&
         system_call(SYS_rt_tgsigqueueinfo, own_pid(), system_call(SYS_gettid), number,
                     info != nullptr ? info : &blank) == 0;
}

/// Queues the signal again, blocked, and keeps it blocked in the code that it interrupted.
[[gnu::noinline]] bool make_wait(Handler wrapper, int number, const siginfo_t* info,
                                 void* context) {
  const SignalSet bit = bit_of(number);
  KernelAction action{};
  if ((bit & kFaults) != 0 ||
      system_call(SYS_rt_sigaction, number, nullptr, &action, sizeof bit) != 0) {
    return false;
  }
  // Otherwise a library passed the signal on, and the context need not be the kernel's.
  const bool was_reset = action.handler == nullptr && (action.flags & SA_RESETHAND) != 0;
  if (action.handler != wrapper && !was_reset) return false;

  SignalSet before = 0;
  if (system_call(SYS_rt_sigprocmask, SIG_BLOCK, &bit, &before, sizeof bit) != 0) return false;
  if (!send_again(number, info)) {
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &before, nullptr, sizeof bit);
    return false;
  }
  action.handler = wrapper;
  if (was_reset) system_call(SYS_rt_sigaction, number, &action, nullptr, sizeof bit);
  static_cast<ucontext_t*>(context)->uc_sigmask.__val[0] |= bit;
  add_bits(thread_local_state.waiting_signals, bit);
  return true;
}

#else

// Elsewhere a handler without SA_SIGINFO gets no context.
bool make_wait(Handler, int, const siginfo_t*, void*) { return false; }

#endif

template <bool HasInfo>
void wrapper(int number, siginfo_t* info, void* context) {
  const std::uint32_t key = thread_local_state.key;
  // A handler that ran ahead of waiting signals would leave them blocked when it returned.
  const bool must_wait = key == ThreadLocal::kInsideProbe ||
                         (are_signals_waiting() && key != ThreadLocal::kBrokenInto);
  if (must_wait && make_wait(wrapper<HasInfo>, number, HasInfo ? info : nullptr, context)) return;

  const auto handler = reinterpret_cast<Handler>(load(handlers[HasInfo ? 1 : 0][number]));
  if (!is_inside_hook(key)) return handler(number, info, context);
  set_key(key == ThreadLocal::kInsideAllocator ? thread_local_state.own_key
                                               : ThreadLocal::kBrokenInto);
  handler(number, info, context);
  set_key(key);
}

void* wrapper_for(bool has_info) {
  return reinterpret_cast<void*>(has_info ? wrapper<true> : wrapper<false>);
}

bool is_wrapper(void* handler) {
  return handler == wrapper_for(false) || handler == wrapper_for(true);
}

bool is_function(void* handler) {
  const auto value = reinterpret_cast<sighandler_t>(handler);
  return value != SIG_DFL && value != SIG_IGN && value != SIG_HOLD && value != SIG_ERR;
}

/// `install` sets a handler and returns the one before. The program sees only its own.
template <class Install>
void* replace_handler(int number, void* handler, bool has_info, Install install) {
  // A wrapper comes from another of these hooks, further out.
  if (number < 1 || number > kSignalCount || is_wrapper(handler)) return install(handler);
  std::array before{load(handlers[0][number]), load(handlers[1][number])};
  // A vfork child has handlers of its own, but its parent's table.
  if (is_function(handler) && (load(process.key) == 0 || !is_vfork_child())) {
    const std::size_t kind = has_info ? 1 : 0;
    before[kind] = exchange(handlers[kind][number], handler);
    handler = wrapper_for(has_info);
  }
  void* const replaced = install(handler);
  return is_wrapper(replaced) ? before[replaced == wrapper_for(true) ? 1 : 0] : replaced;
}

using Action = struct sigaction;

int replace_action(const Next<int(int, const Action*, Action*)>& next, int number,
                   const Action* wanted, Action* replaced) {
  Action action = wanted != nullptr ? *wanted : Action{};
  int result = 0;
  const auto install = [&](void* handler) {
    action.sa_handler = reinterpret_cast<sighandler_t>(handler);
    result = next(number, wanted != nullptr ? &action : nullptr, replaced);
    return result == 0 && replaced != nullptr ? reinterpret_cast<void*>(replaced->sa_handler)
                                              : nullptr;
  };
  void* const before = replace_handler(number, reinterpret_cast<void*>(action.sa_handler),
                                       (action.sa_flags & SA_SIGINFO) != 0, install);
  if (before != nullptr) replaced->sa_handler = reinterpret_cast<sighandler_t>(before);
  return result;
}

/// For a jump that is not a handler's: an allocator may call back into the program, as when it is
/// out of memory.
void before_jump() {
  ThreadLocal& local = thread_local_state;
  if (local.key == ThreadLocal::kInsideAllocator) set_key(local.own_key);
  if (local.key == ThreadLocal::kInsideProbe) leave_probe(ThreadLocal::kBrokenInto);
}

}  // namespace

void release_signals() {
  if (thread_local_state.key == ThreadLocal::kInsideProbe) return;
  const SignalSet waiting = exchange(thread_local_state.waiting_signals, 0);
  system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &waiting, nullptr, sizeof waiting);
}

#define PEAKMARK_SETS_ACTION(name)                                                 \
  PEAKMARK_HOOK(int, name, (int number, const Action* wanted, Action* replaced)) { \
    return replace_action(next_##name, number, wanted, replaced);                  \
  }

#define PEAKMARK_SETS_HANDLER(name)                                                      \
  PEAKMARK_HOOK(void*, name, (int number, void* wanted)) {                               \
    return replace_handler(number, wanted, false,                                        \
                           [=](void* handler) { return next_##name(number, handler); }); \
  }

#define PEAKMARK_JUMPS(name)                            \
  PEAKMARK_HOOK(void, name, (void* place, int value)) { \
    before_jump();                                      \
    next_##name(place, value);                          \
  }

PEAKMARK_SETS_ACTION(sigaction)
PEAKMARK_SETS_ACTION(__sigaction)
PEAKMARK_SETS_HANDLER(signal)
PEAKMARK_SETS_HANDLER(bsd_signal)
PEAKMARK_SETS_HANDLER(ssignal)
PEAKMARK_SETS_HANDLER(sysv_signal)
PEAKMARK_SETS_HANDLER(__sysv_signal)
PEAKMARK_SETS_HANDLER(sigset)
PEAKMARK_JUMPS(longjmp)
PEAKMARK_JUMPS(_longjmp)
PEAKMARK_JUMPS(siglongjmp)
PEAKMARK_JUMPS(__longjmp_chk)

}  // namespace peakmark::probe
