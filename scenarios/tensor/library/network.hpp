#pragma once

#include <cstdint>
#include <map>
#include <peakmark/tensor.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace peakmark::tensor {

/// A tensor's modes in order, a letter each.
using Modes = std::string;

/// An expression that has been checked against its inputs' shapes.
struct Network {
  DataType type = DataType::float64;
  std::vector<Modes> inputs;
  std::vector<Modes> outputs;
  char bond = 0;  ///< The mode that a decomposition makes. Its extent is the most that is kept.
  std::map<char, std::uint64_t> extents;

  [[nodiscard]] std::uint64_t elements(std::string_view modes) const;
  [[nodiscard]] Shape shape(std::string_view modes) const;
};

/// Throws std::invalid_argument or std::overflow_error.
[[nodiscard]] Network read_network(const Operation& operation, const std::vector<Shape>& shapes);

/// Those of `modes`, in their order, that `others` has or lacks.
[[nodiscard]] Modes shared_with(std::string_view modes, std::string_view others);
[[nodiscard]] Modes without(std::string_view modes, std::string_view others);

}  // namespace peakmark::tensor
