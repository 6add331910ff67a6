#include "base/interrupts.hpp"

#include "base/errors.hpp"

namespace peakmark {
namespace {

volatile std::sig_atomic_t seen_signal = 0;

void note_signal(int signal_number) { seen_signal = signal_number; }

}  // namespace

InterruptWatch::InterruptWatch() {
  for (const int signal_number : kEndingSignals) {
    struct sigaction before {};
    sigaction(signal_number, nullptr, &before);
    if (before.sa_handler == SIG_IGN) continue;
    struct sigaction action {};
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART;
    sigaction(signal_number, &action, nullptr);
    previous_.emplace_back(signal_number, before);
  }
}

InterruptWatch::~InterruptWatch() {
  for (const auto& [signal_number, action] : previous_) sigaction(signal_number, &action, nullptr);
}

void throw_if_interrupted() {
  if (seen_signal != 0) throw Interrupted(seen_signal);
}

}  // namespace peakmark
