#include "array.hpp"

#include <algorithm>

namespace peakmark::npy {
namespace {

constexpr std::uint64_t with_axes_swapped(std::uint64_t position) {
  const std::uint64_t plane_start = position - position % (kSide * kSide);
  return plane_start + position % kSide * kSide + position / kSide % kSide;
}

}  // namespace

Array::Array(std::uint64_t planes, Layout layout)
    : planes_(planes), layout_(layout), memory_(std::make_unique_for_overwrite<double[]>(size())) {
  for (std::uint64_t position = 0; position < size(); ++position) {
    std::uint64_t value = position;
    if (layout == Layout::kFortran) value = fortran_value(planes, position);
    if (layout == Layout::kStrided) value = with_axes_swapped(position);
    memory_[position] = static_cast<double>(value);
  }
}

void Array::gather(std::uint64_t first, std::span<double> elements) const {
  if (layout_ != Layout::kStrided) {
    std::ranges::copy(memory().subspan(first, elements.size()), elements.begin());
    return;
  }
  for (double& element : elements) element = memory_[with_axes_swapped(first++)];
}

}  // namespace peakmark::npy
