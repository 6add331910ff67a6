#pragma once

#include <peakmark/parameter.hpp>
#include <string>
#include <vector>

namespace peakmark::scenario {

/// In the order of their declarations.
[[nodiscard]] const std::vector<const Parameter*>& declared_parameters();

/// Gives every parameter its default, then applies each NAME=VALUE. Throws ParameterError.
void assign_parameters(const std::vector<std::string>& assignments);

/// "a, b, c"
[[nodiscard]] std::string join_names(const std::vector<std::string>& names);

}  // namespace peakmark::scenario
