#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/results.hpp"
#include "suite/tolerance.hpp"

namespace peakmark {

/// A promise about a figure that needs no baseline. It has either a ceiling or `flat_in`.
struct Assertion {
  std::string text;  ///< As it was typed.
  MetricKey key;
  std::string ceiling;              ///< An expression of amounts and parameters.
  std::string flat_in;              ///< A parameter.
  std::optional<Tolerance> within;  ///< How flat, where the case's tolerances will not do.
  std::string case_words;
  std::string exempt_words;

  [[nodiscard]] bool applies_to(std::string_view name, const Parameters& params,
                                std::string_view allocator) const;
};

/// "FIGURE <= EXPRESSION" or "FIGURE flat in PARAMETER [within SETTINGS]", and then
/// "[for WORDS] [unless WORDS]". Throws InputError.
[[nodiscard]] Assertion parse_assertion(std::string_view text);

/// The ceiling's value for a case. Throws InputError if the expression is malformed, or if a
/// parameter is unknown or no amount.
[[nodiscard]] double ceiling_for(const Assertion& assertion, const Parameters& params,
                                 const Parameters& defaults);

}  // namespace peakmark
