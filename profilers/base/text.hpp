#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"

namespace peakmark {

/// Empty if it cannot be read. A stream would cost more than most files of /proc do.
inline std::string bytes_of_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes;
  std::array<char, 16 << 10> piece;
  for (ssize_t length = 0; (length = read(file.get(), piece.data(), piece.size())) > 0;) {
    bytes.append(piece.data(), length);
  }
  return bytes;
}

/// Keeps empty pieces: in a search path, one stands for the current folder.
inline std::vector<std::string> split_at(std::string_view separators, std::string_view text) {
  std::vector<std::string> pieces;
  for (std::size_t at = 0; at <= text.size(); at += pieces.back().size() + 1) {
    pieces.emplace_back(text.substr(at, text.find_first_of(separators, at) - at));
  }
  return pieces;
}

}  // namespace peakmark
