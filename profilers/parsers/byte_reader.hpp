#pragma once

#include <cstdint>
#include <string_view>

namespace peakmark {

/// Reads DWARF's little-endian encodings. Past the end it gives zeros and is marked as failed,
/// so a caller need check only once.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  [[nodiscard]] std::size_t size() const { return rest_.size(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  void fail() {
    has_failed_ = true;
    rest_ = {};
  }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) {
      fail();
      return {};
    }
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::uint8_t byte() {
    const std::string_view taken = take(1);
    return taken.empty() ? 0 : taken[0];
  }

  std::uint64_t number(std::size_t size) {
    const std::string_view taken = take(size);
    std::uint64_t value = 0;
    for (std::size_t at = taken.size(); at > 0; --at) {
      value = value << 8 | static_cast<std::uint8_t>(taken[at - 1]);
    }
    return value;
  }

  /// A signed number comes back in two's complement.
  std::uint64_t leb128(bool is_signed = false) {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint64_t next = byte();
      value |= (next & 0x7f) << shift;
      if (next & 0x80) continue;
      const bool extends_sign = is_signed && (next & 0x40) != 0 && shift + 7 < 64;
      return extends_sign ? value | ~std::uint64_t{0} << (shift + 7) : value;
    }
    fail();
    return 0;
  }

  std::string_view text() {
    const std::string_view taken = take(rest_.find('\0'));
    byte();
    return taken;
  }

 private:
  std::string_view rest_;
  bool has_failed_ = false;
};

}  // namespace peakmark
