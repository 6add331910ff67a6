#include "suite/complaints.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <peakmark/nearest_name.hpp>

namespace peakmark {

void reject(std::string_view place, std::string_view message) {
  throw InputError(fmt::format("{}{}{}", place, place.empty() ? "" : ": ", message));
}

std::string unknown_name(std::string_view what, std::string_view typed,
                         const std::vector<std::string>& names) {
  if (names.empty()) return fmt::format("Unknown {} '{}'. There are none.", what, typed);
  return fmt::format("Unknown {} '{}'. Did you mean '{}'? Choose from: {}.", what, typed,
                     nearest_name(typed, names), fmt::join(names, ", "));
}

}  // namespace peakmark
