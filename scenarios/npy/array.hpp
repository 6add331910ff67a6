// The array to save: planes of 32 x 32 doubles, each element equal to its index in C order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>

namespace peakmark::npy {

inline constexpr std::uint64_t kSide = 32;
inline constexpr std::uint64_t kPlaneBytes = kSide * kSide * sizeof(double);

/// A strided array is a view with its last two axes swapped, so it is contiguous in neither order.
enum class Layout { kC, kFortran, kStrided };

/// The value at a position of a Fortran-ordered array or file.
[[nodiscard]] constexpr std::uint64_t fortran_value(std::uint64_t planes, std::uint64_t position) {
  const std::uint64_t row = position / planes % kSide;
  const std::uint64_t column = position / planes / kSide;
  return (position % planes * kSide + row) * kSide + column;
}

[[nodiscard]] constexpr std::uint64_t with_axes_swapped(std::uint64_t position) {
  const std::uint64_t plane_start = position - position % (kSide * kSide);
  return plane_start + position % kSide * kSide + position / kSide % kSide;
}

struct Array {
  std::uint64_t planes;
  Layout layout;
  std::uint64_t size = planes * kSide * kSide;
  std::unique_ptr<double[]> memory = std::make_unique_for_overwrite<double[]>(size);

  void fill() {
    for (std::uint64_t position = 0; position < size; ++position) {
      std::uint64_t value = position;
      if (layout == Layout::kFortran) value = fortran_value(planes, position);
      if (layout == Layout::kStrided) value = with_axes_swapped(position);
      memory[position] = static_cast<double>(value);
    }
  }

  /// Copies elements in the order that a file has them, from the `first`: Fortran order for a
  /// Fortran array, and C order for the others.
  void gather(std::uint64_t first, std::span<double> elements) const {
    if (layout != Layout::kStrided) {
      std::copy_n(&memory[first], elements.size(), elements.begin());
      return;
    }
    for (double& element : elements) element = memory[with_axes_swapped(first++)];
  }
};

}  // namespace peakmark::npy
