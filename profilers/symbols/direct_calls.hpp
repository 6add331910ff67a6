// Reads x86-64's call with a 32-bit displacement. Nothing is decoded: other bytes would have to
// spell the exact distance to a function to be taken for a call of it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "symbols/elf_file.hpp"

namespace peakmark {

class DirectCalls {
 public:
  explicit DirectCalls(const ElfFile& file);

  /// Where the call that ends with the byte at `address` leads; 0 for a call of another kind.
  [[nodiscard]] std::uint64_t target_of(std::uint64_t address) const;
  /// The first few calls of a function, tail calls too, in order.
  [[nodiscard]] std::vector<std::uint64_t> first_to(std::uint64_t function) const;

 private:
  [[nodiscard]] bool has_room_at(std::size_t at) const;
  [[nodiscard]] std::uint64_t target_at(std::size_t at) const;

  std::uint64_t start_ = 0;
  std::string_view code_;
};

}  // namespace peakmark
