#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace peakmark::constants {

/// The sizes of a model's constants, which repeat `pattern` until there are `count`.
struct Sizes {
  std::vector<std::uint64_t> pattern;
  std::uint64_t count = 0;

  [[nodiscard]] std::uint64_t operator[](std::uint64_t index) const {
    return pattern[index % pattern.size()];
  }
  [[nodiscard]] std::uint64_t largest() const;
  /// A double, which cannot wrap around.
  [[nodiscard]] double total() const;
};

/// A hundred sizes from 128 B to 100 MiB, most of them small. The first six are one of each.
[[nodiscard]] std::vector<std::uint64_t> mixed_pattern();

/// The constants are overlapping views of one block of random bytes, so that the model takes little
/// more than its largest constant, and the rest of the memory is the writer's.
class Model {
 public:
  explicit Model(Sizes sizes);

  [[nodiscard]] std::uint64_t count() const { return sizes_.count; }
  /// It differs from its neighbours, and has no zero byte, so it cannot pass for padding.
  [[nodiscard]] std::span<const std::byte> constant(std::uint64_t index) const;

 private:
  Sizes sizes_;
  std::vector<std::byte> bytes_;
};

}  // namespace peakmark::constants
