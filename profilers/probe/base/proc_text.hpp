#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <string_view>

#include "probe/base/record_file.hpp"

namespace peakmark::probe {

/// The start of a file in /proc. Reading it counts towards the process's `rchar`.
template <std::size_t Bytes>
class ProcText {
 public:
  explicit ProcText(const char* path) : text_(buffer_.data(), read_file(path, buffer_)) {
    add_to(record_file.header().probe_read_bytes, static_cast<std::int64_t>(text_.size()));
  }

  /// Negative if it is not there.
  [[nodiscard]] std::int64_t number_after(std::string_view label) const {
    std::int64_t number = -1;
    if (std::size_t at = text_.find(label); at != std::string_view::npos) {
      at = std::min(text_.find_first_not_of(" \t", at + label.size()), text_.size());
      std::from_chars(text_.data() + at, text_.data() + text_.size(), number);
    }
    return number;
  }

 private:
  std::array<char, Bytes> buffer_{};
  std::string_view text_;
};

}  // namespace peakmark::probe
