// Random numbers that depend only on a position, so that data can be made in any pieces.
#pragma once

#include <cstdint>

namespace peakmark {

/// The output step of SplitMix64.
[[nodiscard]] constexpr std::uint64_t scramble(std::uint64_t value) {
  value = (value + 1) * 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

}  // namespace peakmark
