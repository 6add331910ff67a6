// Arithmetic on sizes that throws where it would wrap.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <peakmark/size.hpp>
#include <stdexcept>

namespace peakmark::tensor {

[[noreturn]] inline void throw_overflow() {
  throw std::overflow_error(
      "A size overflows 64 bits: the operation needs 8 EiB or more. Use smaller extents.");
}

[[nodiscard]] inline std::uint64_t product(std::initializer_list<std::uint64_t> factors) {
  std::uint64_t result = 1;
  for (const std::uint64_t factor : factors) {
    if (__builtin_mul_overflow(result, factor, &result) || result > kMaxSizeBytes) throw_overflow();
  }
  return result;
}

[[nodiscard]] inline std::uint64_t sum(std::initializer_list<std::uint64_t> terms) {
  std::uint64_t result = 0;
  for (const std::uint64_t term : terms) {
    if (__builtin_add_overflow(result, term, &result) || result > kMaxSizeBytes) throw_overflow();
  }
  return result;
}

}  // namespace peakmark::tensor
