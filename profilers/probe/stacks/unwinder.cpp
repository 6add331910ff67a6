#include "probe/stacks/unwinder.hpp"

#include <ucontext.h>

#include <algorithm>
#include <utility>

#include "probe/stacks/rule_cache.hpp"
#include "record/record.hpp"

namespace peakmark::probe {
namespace {

using Word = std::uintptr_t;

/// A sentinel points here and expects something else.
constexpr Word kZero = 0;
/// A frame larger than this means that rbp is not what the unwind table says.
constexpr Word kMostFrameBytes = 1U << 30;

/// For code with no unwind table: it may have pushed rbp, and pointed rbp at that.
constexpr UnwindRule kFramePointerGuess(UnwindRule::kFromBp, 2 * sizeof(Word), 2);

const Word* as_slot(Word address) { return reinterpret_cast<const Word*>(address); }

/// Keeps one walk to memory that can be read.
class Bounds {
 public:
  Bounds(ReadableStack& stack, const HookFrame* frame)
      : stack_(stack), window_(stack.window_at(reinterpret_cast<Word>(frame))) {}

  [[gnu::always_inline]] bool allow(const void* from, const void* to) {
    const auto begin = reinterpret_cast<Word>(from);
    const auto end = reinterpret_cast<Word>(to);
    if (window_.covers(begin, end)) [[likely]]
      return true;
    if (is_confined_) return false;
    window_ = stack_.window_for(begin, end, window_);
    return window_.bytes != 0;
  }

  /// A wrong guess may lead to memory that another thread unmaps just after it was found readable.
  void confine_to_own_stack() {
    window_ = stack_.own();
    is_confined_ = true;
  }

 private:
  const ReadableStack& stack_;
  Window window_;
  bool is_confined_ = false;
};

struct Registers {
  const Word* slot;  ///< One word below the stack pointer: where the return address was.
  Word return_address;
  Word bp;
};

bool step_past_signal([[maybe_unused]] Registers& at, [[maybe_unused]] Bounds& bounds) {
#if defined(__x86_64__)
  const auto& saved = reinterpret_cast<const ucontext_t*>(at.slot + 1)->uc_mcontext.gregs;
  if (!bounds.allow(std::begin(saved), std::end(saved))) return false;
  // The instruction has not run yet; one is added so that it reads as a return address.
  at = {.slot = as_slot(saved[REG_RSP]) - 1,
        .return_address = static_cast<Word>(saved[REG_RIP]) + 1,
        .bp = static_cast<Word>(saved[REG_RBP])};
  return true;
#else
  return false;
#endif
}

bool is_plausible(const Word* base, const Word* slot) {
  const Word frame_bytes = reinterpret_cast<Word>(base) - reinterpret_cast<Word>(slot + 2);
  return frame_bytes < kMostFrameBytes && frame_bytes % sizeof(Word) == 0;
}

/// Moves to the caller. Returns false at the end of the stack.
[[gnu::always_inline]] inline bool step_out(Registers& at, UnwindRule rule, Bounds& bounds) {
  const Word* base = nullptr;
  if (rule.kind() == UnwindRule::kFromSp) [[likely]] {
    base = as_slot(reinterpret_cast<Word>(at.slot + 1) + rule.base_offset());
  } else if (rule.kind() == UnwindRule::kFromBp) {
    base = as_slot(at.bp + rule.base_offset());
    if (!is_plausible(base, at.slot)) return false;
  } else if (rule.kind() == UnwindRule::kRealigned) {
    if (!is_plausible(as_slot(at.bp), at.slot) ||
        !bounds.allow(as_slot(at.bp - rule.base_offset()), as_slot(at.bp) + 1)) {
      return false;
    }
    base = as_slot(*as_slot(at.bp - rule.base_offset()));
    if (!is_plausible(base, at.slot)) return false;
    at.bp = *as_slot(at.bp);
  } else if (rule.kind() == UnwindRule::kSignal) {
    return step_past_signal(at, bounds);
  } else {
    return false;
  }
  // Always loading a word leaves a conditional move in place of an unpredictable branch.
  const Word* const bp_slot = base - std::max(rule.saved_bp_words(), 1U);
  if (!bounds.allow(bp_slot, base)) [[unlikely]]
    return false;
  const Word saved_bp = *bp_slot;
  at = {.slot = base - 1,
        .return_address = base[-1],
        .bp = rule.saved_bp_words() != 0 ? saved_bp : at.bp};
  return true;
}

}  // namespace

void Unwinder::start() {
  stack_.start();
  kept_[0] = {.slot = as_slot(UINTPTR_MAX), .value = 0, .hash = kHashSeed, .needed_bp = kAnyBp};
  innermost_ = kept_.data();
  is_previous_usable_ = false;
}

bool Unwinder::is_on_thread_stack(const HookFrame* frame) const {
  // A wrong table may say that rbp was saved below every frame.
  const auto is_in_a_frame = [frame](const Kept& kept) { return kept.slot >= &frame->caller_bp; };
  return is_previous_usable_ &&
         std::all_of(&kept_[1], &std::as_const(*innermost_) + 1, is_in_a_frame);
}

[[gnu::always_inline]] inline Unwinder::Kept* Unwinder::last_unchanged() {
  Kept* kept = kept_.data();
  if (!is_previous_usable_) return kept;
  innermost_[1].slot = &kZero;
  innermost_[1].value = kZero + 1;
  while (*kept[1].slot == kept[1].value) ++kept;
  return kept;
}

[[gnu::always_inline]] inline bool Unwinder::fits_after(const Kept* outer,
                                                        std::size_t frames) const {
  if (outer - kept_.data() + frames <= kMaxFrames) [[likely]]
    return true;
  const auto is_frame = [](const Kept& kept) { return kept.needed_bp != kNotAFrame; };
  return std::count_if(&kept_[1], outer + 1, is_frame) + frames <= kMaxFrames;
}

[[gnu::always_inline]] inline Unwinder::Kept* Unwinder::keep(Kept* outer, const Step& step) {
  Kept* kept = outer;
  bool needs_bp = step.rule.kind() == UnwindRule::kFromBp;
  if (step.rule.kind() == UnwindRule::kRealigned) [[unlikely]] {
    const Word base = reinterpret_cast<Word>(outer->slot) + sizeof(Word);
    if (outer->needed_bp != kAnyBp) *++kept = {as_slot(step.bp), outer->needed_bp, 0, kNotAFrame};
    *++kept = {as_slot(step.bp - step.rule.base_offset()), base, 0, kNotAFrame};
    needs_bp = true;
  } else if (outer->needed_bp != kAnyBp) {
    const std::uint32_t words = step.rule.saved_bp_words();
    if (words != 0) *++kept = {outer->slot + 1 - words, outer->needed_bp, 0, kNotAFrame};
    needs_bp = needs_bp || words == 0;
  }
  *++kept = {.slot = step.slot,
             .value = step.return_address,
             .hash = mix(outer->hash, step.return_address),
             .needed_bp = needs_bp && step.bp != kNotAFrame ? step.bp : kAnyBp};
  return kept;
}

Unwinder::Step* Unwinder::end_early(Step* next, Step* first_guess) {
  // Guesses count only if they lead to the start of the thread: rbp may have held anything.
  if (first_guess != nullptr) next = first_guess + 1;
  Step& last = next[-1];
  if (last.return_address == 0) return &last;
  last.rule = UnwindRule(UnwindRule::kUnknown);
  // One is added so that it reads as a return address.
  *next = {last.slot, record::kLostFrames + 1, last.bp, last.rule};
  return next + 1;
}

std::uint64_t Unwinder::unwind(const HookFrame* frame) {
  Registers at{&frame->return_address, frame->return_address, frame->caller_bp};
  Kept* outer = last_unchanged();
  Step* next = steps_.data();
  Step* first_guess = nullptr;
  Bounds bounds(stack_, frame);
  bool is_usable = stack_.is_own(reinterpret_cast<Word>(frame));
  while (true) {
    while (outer->slot < at.slot) --outer;
    if (outer->slot == at.slot && outer->value == at.return_address &&
        (outer->needed_bp == kAnyBp || outer->needed_bp == at.bp)) {
      if (fits_after(outer, next - steps_.data())) [[likely]]
        break;
      outer = kept_.data();
    }
    if (next == &steps_[kMaxFrames]) [[unlikely]] {
      *next++ = {at.slot, record::kOmittedFrames, at.bp, UnwindRule(UnwindRule::kUnknown)};
      outer = kept_.data();
      is_usable = false;
      break;
    }
    UnwindRule rule = rule_cache.rule_at(at.return_address);
    if (rule.kind() <= UnwindRule::kSignal) [[unlikely]] {
      if (rule.kind() == UnwindRule::kSignal) is_usable = false;
      if (rule.kind() == UnwindRule::kUnknown && at.return_address != 0 &&
          stack_.is_own(reinterpret_cast<Word>(at.slot))) {
        rule = kFramePointerGuess;
        if (first_guess == nullptr) first_guess = next;
        bounds.confine_to_own_stack();
      }
    }
    *next++ = {at.slot, at.return_address, at.bp, rule};
    if (!step_out(at, rule, bounds)) [[unlikely]] {
      const bool is_whole = rule.kind() == UnwindRule::kOutermost;
      if (!is_whole) next = end_early(next, first_guess);
      outer = kept_.data();
      is_usable = is_usable && is_whole && stack_.is_own(reinterpret_cast<Word>(at.slot));
      break;
    }
  }

  while (next != steps_.data()) outer = keep(outer, *--next);
  innermost_ = outer;
  is_previous_usable_ = is_usable;
  return outer->hash;
}

}  // namespace peakmark::probe
