#pragma once

#include <cstdint>
#include <map>
#include <peakmark/tensor.hpp>
#include <string>
#include <vector>

#include "checked.hpp"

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

  [[nodiscard]] std::uint64_t elements(const Modes& modes) const {
    std::uint64_t count = 1;
    for (const char mode : modes) count = product({count, extents.at(mode)});
    return count;
  }
};

/// Throws std::invalid_argument or std::overflow_error.
[[nodiscard]] Network read_network(const Operation& operation, const std::vector<Shape>& shapes);

/// Those of `modes`, in their order, that `others` lacks or has.
[[nodiscard]] inline Modes without(Modes modes, const Modes& others) {
  std::erase_if(modes, [&](char mode) { return others.find(mode) != Modes::npos; });
  return modes;
}
[[nodiscard]] inline Modes shared_with(const Modes& modes, const Modes& others) {
  return without(modes, without(modes, others));
}

}  // namespace peakmark::tensor
