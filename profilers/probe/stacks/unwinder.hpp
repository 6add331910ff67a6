#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "probe/stacks/readable_stack.hpp"
#include "probe/stacks/unwind_rule.hpp"

namespace peakmark::probe {

/// The frame of a hook, as `__builtin_frame_address(0)` gives it.
struct HookFrame {
  std::uintptr_t caller_bp;
  std::uintptr_t return_address;
};

/// Walks one thread's stack. Most of a stack is the same as at the thread's last allocation, so it
/// keeps that one, checks how much of it the stack memory still holds, and steps only the rest.
class Unwinder {
 public:
  static constexpr std::size_t kMaxFrames = 256;

  /// Returns a hash of the stack's return addresses.
  std::uint64_t unwind(const HookFrame* frame);

  /// Visits the return addresses of the last stack and their places on it, outermost first. One
  /// that is too deep starts with record::kOmittedFrames.
  template <class Visit>
  void for_each_frame(Visit visit) const {
    for (const Kept* kept = &kept_[1]; kept <= innermost_; ++kept) {
      if (kept->needed_bp != kNotAFrame) visit(kept->value, reinterpret_cast<Word>(kept->slot));
    }
  }

  /// Whether the last stack, from `frame`, lay wholly on the thread's own, which may be read again
  /// later.
  [[nodiscard]] bool is_on_thread_stack(const HookFrame* frame) const;

  /// Visits the address of every word that the last walk, from `frame`, depended on.
  template <class Visit>
  void for_each_deciding_word(const HookFrame* frame, Visit visit) const {
    for (const Kept* kept = &kept_[1]; kept <= innermost_; ++kept) visit(kept->slot);
    if (innermost_->needed_bp != kAnyBp) visit(&frame->caller_bp);
  }

  /// For the calling thread, which may have taken over from another.
  void start();

 private:
  using Word = std::uintptr_t;
  static constexpr Word kAnyBp = 0;
  static constexpr Word kNotAFrame = 1;

  /// A word of the previous stack that the walk relied on: a return address, or a saved rbp that
  /// an outer frame needs. If all up to a frame are unchanged, so is the stack from there outwards.
  struct Kept {
    const Word* slot;
    Word value;
    std::uint64_t hash;  ///< Of the frames from the outermost to this one.
    Word needed_bp;      ///< What rbp must be at this frame, or one of the two constants above.
  };

  struct Step {
    const Word* slot;
    Word return_address;
    Word bp;
    UnwindRule rule;
  };

  [[nodiscard]] Kept* last_unchanged();
  [[nodiscard]] bool fits_after(const Kept* outer, std::size_t frames) const;
  static Kept* keep(Kept* outer, const Step& step);
  /// Ends a walk that did not reach the start of its thread, and gives the new end of its steps.
  static Step* end_early(Step* next, Step* first_guess);

  ReadableStack stack_;
  Kept* innermost_;
  bool is_previous_usable_;
  /// Outermost first, between two sentinels. A frame takes at most three.
  std::array<Kept, 3 * kMaxFrames + 3> kept_;
  /// Innermost first.
  std::array<Step, kMaxFrames + 1> steps_;
};

}  // namespace peakmark::probe
