// The array to save: planes of 32 x 32 doubles, each element equal to its index in C order.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace peakmark::npy {

inline constexpr std::uint64_t kSide = 32;
inline constexpr std::uint64_t kPlaneBytes = kSide * kSide * sizeof(double);

/// A strided array is a view with its last two axes swapped, so it is contiguous in neither order.
enum class Layout { kC, kFortran, kStrided };

class Array {
 public:
  Array(std::uint64_t planes, Layout layout);

  [[nodiscard]] std::uint64_t planes() const { return planes_; }
  [[nodiscard]] Layout layout() const { return layout_; }
  [[nodiscard]] std::uint64_t size() const { return planes_ * kSide * kSide; }
  [[nodiscard]] std::span<const double> memory() const { return {memory_.get(), size()}; }

  /// Copies elements in the order that a file has them, from the `first`: Fortran order for a
  /// Fortran array, and C order for the others.
  void gather(std::uint64_t first, std::span<double> elements) const;

 private:
  std::uint64_t planes_;
  Layout layout_;
  std::unique_ptr<double[]> memory_;
};

/// The value at a position of a Fortran-ordered array or file.
[[nodiscard]] constexpr std::uint64_t fortran_value(std::uint64_t planes, std::uint64_t position) {
  const std::uint64_t row = position / planes % kSide;
  const std::uint64_t column = position / planes / kSide;
  return (position % planes * kSide + row) * kSide + column;
}

}  // namespace peakmark::npy
