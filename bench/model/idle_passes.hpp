#pragma once

#include <string_view>

#include "model/results.hpp"

namespace peakmark {

// A job that caches its result, as make and downloaders do, works only the first time.

inline constexpr std::string_view kIdlePassesWarning =
    "The passes disagree: the first took more memory than any other, as if the job then found its "
    "work done. The figures are the first pass's alone. Use --setup to remove what it leaves "
    "behind, as in --setup 'make clean'.";

/// Whether each later repeat took clearly less memory than the first, by more than the warming of a
/// cache explains. Only for a case that is ok.
[[nodiscard]] bool repeats_idled(const CaseResult& result);

/// Whether the later repeats agree on a counted peak, and the first is well above them. Compiling
/// Python does that too, so it only tells where that can be allowed for.
[[nodiscard]] bool first_repeat_stands_out(const CaseResult& result);

/// The same for the two passes of one repeat, which have only the RSS in common.
[[nodiscard]] bool second_pass_idled(const Metrics& probed, const Metrics& unprobed);

/// A job idles in every pass if its result was there already, unless a new set-up removes that.
/// `Setup` is the command or a digest of it, and has its default value if there is none.
template <typename Setup>
[[nodiscard]] bool is_new_setup(const Setup& setup, const Setup& before) {
  return setup != Setup{} && setup != before;
}

/// Sets the flag and says so.
void note_idle_passes(CaseResult& result);

}  // namespace peakmark
