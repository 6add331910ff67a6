#pragma once

#include <fstream>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace peakmark {

/// Empty if it cannot be read.
inline std::string bytes_of_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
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
