#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace peakmark {

/// What files, flags and tables call an enumerator. Beside the enum, `names_of(Enum)` gives all the
/// names, in the enumerators' order.
template <typename Enum, typename = decltype(names_of(Enum()))>
[[nodiscard]] std::string_view name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

}  // namespace peakmark
