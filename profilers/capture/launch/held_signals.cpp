#include "capture/launch/held_signals.hpp"

#include <sys/signalfd.h>

#include <algorithm>
#include <array>

#include "base/interrupts.hpp"

namespace peakmark {
namespace {

constexpr std::array kStoppingSignals = {SIGTSTP, SIGTTIN, SIGTTOU};

}  // namespace

HeldSignals::HeldSignals(const CaptureOptions& options) {
  sigset_t held;
  sigemptyset(&held);
  if (options.is_attached) {
    for (const int number : kEndingSignals) sigaddset(&held, number);
  }
  if (!options.is_attached || options.limits.any()) {
    for (const int number : kStoppingSignals) sigaddset(&held, number);
  }
  descriptor_ = above_standard_streams(signalfd(-1, &held, SFD_NONBLOCK));
  pthread_sigmask(SIG_BLOCK, &held, &original_mask_);
}

HeldSignals::~HeldSignals() { pthread_sigmask(SIG_SETMASK, &original_mask_, nullptr); }

std::optional<int> HeldSignals::take() const {
  signalfd_siginfo taken{};
  if (read(descriptor_.get(), &taken, sizeof taken) <= 0) return std::nullopt;
  return static_cast<int>(taken.ssi_signo);
}

void stop_peakmark(int signal_number) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal_number);
  raise(signal_number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  pthread_sigmask(SIG_BLOCK, &only, nullptr);
}

bool is_stopping_signal(int signal_number) {
  return std::ranges::count(kStoppingSignals, signal_number) != 0;
}

}  // namespace peakmark
