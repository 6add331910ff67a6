#pragma once

#include <csignal>
#include <optional>

#include "base/descriptor.hpp"
#include "profile/capture_options.hpp"

namespace peakmark {

/// While a command runs, holds back the signals that peakmark must act on for it: those that are
/// meant for an attached one, and those that would stop peakmark while the command ran on
/// unwatched. The kernel keeps a blocked signal even if it is ignored, as SIGINT is in a background
/// job.
class HeldSignals {
 public:
  explicit HeldSignals(const CaptureOptions& options);
  ~HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

  /// Readable when one has come.
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  [[nodiscard]] std::optional<int> take() const;
  /// What the command must inherit.
  [[nodiscard]] const sigset_t& original_mask() const { return original_mask_; }

 private:
  sigset_t original_mask_{};
  Descriptor descriptor_;
};

[[nodiscard]] bool is_stopping_signal(int signal_number);

/// Lets a stopping signal that was held have its way, and returns when peakmark is continued.
void stop_peakmark(int signal_number);

}  // namespace peakmark
