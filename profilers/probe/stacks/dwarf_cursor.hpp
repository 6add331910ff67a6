#pragma once

#include <cstdint>
#include <cstring>

namespace peakmark::probe {

/// Reads the encodings of .eh_frame from memory.
class DwarfCursor {
 public:
  explicit DwarfCursor(const std::uint8_t* start) : at(start) {}

  template <class T>
  T fixed() {
    T value;
    std::memcpy(&value, at, sizeof value);
    at += sizeof value;
    return value;
  }

  std::uint8_t byte() { return *at++; }

  std::uint64_t unsigned_leb() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const std::uint8_t part = byte();
      if (shift < 64) value |= static_cast<std::uint64_t>(part & 0x7f) << shift;
      if ((part & 0x80) == 0) return value;
    }
  }

  std::int64_t signed_leb() {
    const std::uint8_t* const start = at;
    const std::uint64_t value = unsigned_leb();
    const auto bits = 7 * (at - start);
    if (bits >= 64) return static_cast<std::int64_t>(value);
    return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
  }

  /// A value in a DW_EH_PE encoding: absolute, or relative to its own place.
  std::uint64_t pointer(std::uint8_t encoding) {
    constexpr std::uint8_t kRelative = 0x10;
    const auto place = (encoding & 0x70) == kRelative ? reinterpret_cast<std::uintptr_t>(at) : 0;
    switch (encoding & 0x0f) {
      case 0x01: return place + unsigned_leb();
      case 0x02: return place + fixed<std::uint16_t>();
      case 0x03: return place + fixed<std::uint32_t>();
      case 0x09: return place + signed_leb();
      case 0x0a: return place + fixed<std::int16_t>();
      case 0x0b: return place + fixed<std::int32_t>();
      default: return place + fixed<std::uint64_t>();
    }
  }

  const std::uint8_t* at;
};

}  // namespace peakmark::probe
