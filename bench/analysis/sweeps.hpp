#pragma once

#include <string_view>
#include <vector>

#include "model/results.hpp"

namespace peakmark {

using CaseGroup = std::vector<const CaseResult*>;

/// The cases that have a parameter, in groups that differ in nothing else.
[[nodiscard]] std::vector<CaseGroup> groups_along(std::string_view parameter,
                                                  const CaseGroup& cases);

/// Warns each case of a parameter whose values all give the same memory, I/O and time. It needs the
/// whole matrix, and does nothing the second time.
void warn_of_ignored_parameters(Results& results);

}  // namespace peakmark
