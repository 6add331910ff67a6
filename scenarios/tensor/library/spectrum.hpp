// Singular values on the host.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "backend.hpp"

namespace peakmark::tensor {

/// The first `count` reals of a buffer, in the precision of `type`. Throws unless they are finite.
[[nodiscard]] inline std::vector<double> read_reals(Backend& backend, DataType type, Buffer buffer,
                                                    std::uint64_t count) {
  std::vector<double> values(count);
  if (is_double(type)) {
    backend.read(buffer, std::as_writable_bytes(std::span(values)));
  } else {
    std::vector<float> singles(count);
    backend.read(buffer, std::as_writable_bytes(std::span(singles)));
    std::ranges::copy(singles, values.begin());
  }
  if (!std::ranges::all_of(values, [](double x) { return std::isfinite(x); })) throw_not_finite();
  return values;
}

/// Keeps at least one value and at most `max_rank`, and gives the truncation error.
inline double truncate_spectrum(std::vector<double>& values, std::uint64_t max_rank,
                                double cutoff) {
  std::size_t kept = 1;
  while (kept < max_rank && values[kept] >= cutoff * values.front()) ++kept;
  double dropped = 0;
  double whole = 0;
  for (std::size_t i = values.size(); i-- > 0;) {
    whole = std::hypot(whole, values[i]);
    if (i == kept) dropped = whole;
  }
  values.resize(kept);
  return dropped == 0 ? 0 : dropped / whole;
}

}  // namespace peakmark::tensor
