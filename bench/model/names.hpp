#pragma once

#include <string>
#include <string_view>
#include <tuple>

#include "model/results.hpp"

namespace peakmark {

/// "SIGKILL", or "SIG40" for one without a name.
[[nodiscard]] std::string signal_name(int signal_number);

/// "copy size=64MiB limit=off (jemalloc)". glibc goes unsaid.
[[nodiscard]] std::string case_label(std::string_view name, const Parameters& params,
                                     std::string_view allocator);
[[nodiscard]] std::string case_label(const CaseResult& result);

/// The same for one case in any run, whatever the order of its parameters.
using CaseIdentity = std::tuple<std::string, Parameters, std::string>;
[[nodiscard]] CaseIdentity case_identity(std::string name, Parameters params,
                                         std::string allocator);
[[nodiscard]] CaseIdentity case_identity(const CaseResult& result);

/// Whether `words` is the case's label or name, or else each of them is its name, its allocator or
/// one of its NAME=VALUE pairs. No words match every case.
[[nodiscard]] bool matches_words(std::string_view name, const Parameters& params,
                                 std::string_view allocator, const std::string& words);
[[nodiscard]] bool matches_words(const CaseResult& result, const std::string& words);

/// A word as it must be typed in a shell. One with control characters is spelled as bash's $'...',
/// so that it stays on one line.
[[nodiscard]] std::string shell_quoted(std::string_view word);

}  // namespace peakmark
