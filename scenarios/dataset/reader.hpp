// An open dataset, as a library in C or C++ reads it.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "shape.hpp"

namespace peakmark::dataset {

using Counters = std::map<std::string, double>;

class Reader {
 public:
  virtual ~Reader() = default;

  /// All of them, as data loaders keep them.
  [[nodiscard]] virtual std::vector<std::byte> read_labels() = 0;
  /// `indices` rise. Calls that overlap give different values of `thread`.
  virtual void read(std::span<const std::uint32_t> indices, Bytes pixels, std::size_t thread) = 0;
  /// Only those that the library can tell.
  [[nodiscard]] virtual Counters counters() const { return {}; }
};

}  // namespace peakmark::dataset
