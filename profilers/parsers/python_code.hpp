// What the file name and the line table of a CPython code object say.
#pragma once

#include <cstdint>
#include <string_view>

#include "parsers/byte_reader.hpp"

namespace peakmark {

[[nodiscard]] constexpr bool is_import_machinery(std::string_view file) {
  return file.starts_with("<frozen importlib._bootstrap") || file == "<frozen zipimport>";
}

/// Not an installed package, the standard library, or code that one of them has generated.
[[nodiscard]] constexpr bool is_users_python(std::string_view file) {
  if (file.starts_with('<')) {
    return file.starts_with("<stdin") || file.starts_with("<python-input") ||
           file.starts_with("<ipython-input");
  }
  for (const std::string_view folder :
       {"/site-packages/", "/dist-packages/", "/lib/python3.", "/lib64/python3."}) {
    if (file.find(folder) != std::string_view::npos) return false;
  }
  return true;
}

/// For CPython 3.10. An instruction is counted in units of two bytes, and one that has no line
/// gets that of the one before.
inline int line_in_pairs(std::string_view table, int line, std::int64_t instruction) {
  constexpr std::int8_t kNoLine = -128;
  ByteReader pairs(table);
  for (std::int64_t end_byte = 0; end_byte <= 2 * instruction && !pairs.at_end();) {
    end_byte += pairs.byte();
    const auto step = static_cast<std::int8_t>(pairs.byte());
    if (step != kNoLine) line += step;
  }
  return line;
}

/// The same from CPython 3.11 on, whose table also has columns.
inline int line_in_locations(std::string_view table, int line, std::int64_t instruction) {
  constexpr unsigned kFirstOneLineForm = 10;
  constexpr unsigned kFirstLongForm = 13;
  constexpr unsigned kNoLocation = 15;
  ByteReader entries(table);
  for (std::int64_t end = 0; end <= instruction && !entries.at_end();) {
    const unsigned head = entries.byte();
    const unsigned form = head >> 3 & 15;
    end += (head & 7) + 1;
    if (form >= kFirstLongForm && form != kNoLocation) {
      unsigned step = 0;
      for (unsigned shift = 0, piece = 64; (piece & 64) != 0 && shift < 30; shift += 6) {
        piece = entries.byte();
        step |= (piece & 63) << shift;
      }
      line += (step & 1) != 0 ? -static_cast<int>(step >> 1) : static_cast<int>(step >> 1);
    } else if (form >= kFirstOneLineForm && form != kNoLocation) {
      line += static_cast<int>(form - kFirstOneLineForm);
    }
    // Only the head of an entry has its top bit set.
    while (!entries.at_end() && (entries.rest()[0] & 128) == 0) entries.byte();
  }
  return line;
}

}  // namespace peakmark
