#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"

namespace peakmark {

/// Throws InputError. The place, unless it is empty, goes first.
[[noreturn]] void reject(std::string_view place, std::string_view message);

/// "Unknown key 'repeat'. Did you mean 'repeats'? Choose from: ..."
[[nodiscard]] std::string unknown_name(std::string_view what, std::string_view typed,
                                       const std::vector<std::string>& names);

/// Calls `read`, and adds the place to any complaint that it makes.
template <typename Read>
auto at_place(std::string_view place, const Read& read) {
  try {
    return read();
  } catch (const std::invalid_argument& error) {
    reject(place, error.what());
  } catch (const InputError& error) {
    if (place.empty()) throw;
    reject(place, error.what());
  }
}

/// Throws InputError if it is none of them.
template <typename Names>
std::size_t index_of_name(std::string_view what, std::string_view typed, const Names& names) {
  const auto found = std::ranges::find(names, typed);
  if (found == names.end()) reject("", unknown_name(what, typed, {names.begin(), names.end()}));
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace peakmark
