#pragma once

#include <array>
#include <string>
#include <string_view>
#include <tuple>

#include "model/results.hpp"

namespace peakmark {

// What files and tables call each enumerator, in the enumerators' order.
inline constexpr std::array<std::string_view, 6> kStatusNames = {
    "ok", "failed", "killed", "timeout", "over_budget", "skipped"};
inline constexpr std::array<std::string_view, 3> kCaseKindNames = {"command", "gbench", "scenario"};
inline constexpr std::array<std::string_view, 2> kPassNames = {"probed", "unprobed"};
inline constexpr std::array<std::string_view, 5> kMemoryNames = {"heap", "mapped", "device",
                                                                 "pinned", "managed"};

[[nodiscard]] std::string_view name_of(Status status);
[[nodiscard]] std::string_view name_of(CaseKind kind);
[[nodiscard]] std::string_view name_of(Pass pass);
[[nodiscard]] std::string_view name_of(Memory memory);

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

}  // namespace peakmark
