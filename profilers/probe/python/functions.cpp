#include "probe/python/functions.hpp"

#include <array>
#include <bit>
#include <climits>

#include "parsers/python_code.hpp"
#include "probe/python/interpreter.hpp"

namespace peakmark::probe {
namespace {

struct Letters {
  std::string_view bytes;
  std::size_t width;  ///< Of each, in bytes.
};

Letters letters_of(std::uintptr_t text) {
  const PythonLayout& layout = interpreter.layout;
  const std::uint32_t state =
      field_at<std::uint32_t>(text, layout.object_length() + 16) >> layout.text_kind_shift;
  const std::size_t width = state & 7;
  const bool is_compact = (state & 8) != 0;
  const bool is_ascii = (state & 16) != 0;
  const std::uintptr_t after = text + layout.text_ascii_bytes + (layout.minor < 12 ? 24 : 16);
  const std::uintptr_t data =
      is_compact ? (is_ascii ? text + layout.text_ascii_bytes : after) : field_at(after, 0);
  return {{reinterpret_cast<const char*>(data), field_at(text, layout.object_length()) * width},
          width};
}

std::string_view line_table_of(std::uintptr_t code) {
  const std::uintptr_t table = field_at(code, interpreter.layout.code_lines);
  const std::size_t length_at = interpreter.layout.object_length();
  return {reinterpret_cast<const char*>(table + length_at + 16), field_at(table, length_at)};
}

std::uint64_t mix_words(std::uint64_t hash, std::string_view bytes) {
  hash = mix(hash, bytes.size());
  if (bytes.size() < 8) return mix_text(hash, bytes);
  const auto start = reinterpret_cast<std::uintptr_t>(bytes.data());
  for (std::size_t at = 0; at + 8 < bytes.size(); at += 8) hash = mix(hash, field_at(start, at));
  return mix(hash, field_at(start, bytes.size() - 8));
}

/// As UTF-8, as far as it fits. Returns the end.
char* put_text(std::uintptr_t text, char* out, const char* limit) {
  const auto [bytes, width] = letters_of(text);
  for (ByteReader reader(bytes); !reader.at_end() && limit - out > 4;) {
    const std::uint64_t letter = reader.number(width);
    // This is how Python holds a byte of a file's name that is not UTF-8.
    const bool is_escaped = letter >= 0xdc80 && letter <= 0xdcff;
    const int more = is_escaped ? 0 : (letter >= 0x80) + (letter >= 0x800) + (letter >= 0x10000);
    *out++ = static_cast<char>(letter >> 6 * more | (more == 0 ? 0 : 0xff80 >> more));
    for (int left = more - 1; left >= 0; --left) {
      *out++ = static_cast<char>(0x80 | (letter >> 6 * left & 63));
    }
  }
  return out;
}

}  // namespace

std::uint64_t fingerprint_of(std::uintptr_t code) {
  constexpr std::size_t kMostTableBytes = 64;
  const PythonLayout& layout = interpreter.layout;
  const std::string_view table = line_table_of(code);
  std::uint64_t hash =
      mix(kHashSeed, table.size() << 32 | field_at<std::uint32_t>(code, layout.code_first_line));
  hash = mix_words(hash, letters_of(field_at(code, layout.code_file)).bytes);
  hash = mix_words(hash, letters_of(field_at(code, layout.code_name)).bytes);
  return mix_words(hash, table.substr(0, kMostTableBytes));
}

PythonLine PythonFunctions::describe(std::uintptr_t code, std::int64_t instruction,
                                     bool is_command) {
  static constinit std::array<char, PATH_MAX> text{};  // Too large for the program's stack.
  const PythonLayout& layout = interpreter.layout;
  const int first_line = field_at<int>(code, layout.code_first_line);
  // The interpreter has frames of its own, such as the one that checks what __init__ returned.
  if (first_line == 0) return {.owner = PythonLine::nobody};
  char* const file_end = put_text(field_at(code, layout.code_file), text.data(), &text.back());
  const std::string_view file(text.data(), file_end);
  if (is_import_machinery(file)) return {record::kImports, PythonLine::imports};

  *file_end = '\0';
  const std::string_view both(
      text.data(), put_text(field_at(code, layout.code_name), file_end + 1, &text.back()));
  const bool is_users = is_users_python(file) || (is_command && file == "<string>");
  const std::uint64_t hash = mix_words(kHashSeed + is_users, both);
  std::uint32_t function = listed_.find(hash);
  if (function == 0) {
    function = listed_.number_of(hash, {clock_ns(CLOCK_REALTIME), is_users}, both);
  }
  if (function == 0) return {.owner = PythonLine::nobody};
  const int line = (layout.minor == 10 ? line_in_pairs : line_in_locations)(
      line_table_of(code), first_line, instruction);
  // A module's first instruction is on line 0.
  return {function, is_users ? PythonLine::user : PythonLine::library,
          static_cast<std::uint32_t>(std::max(line, 1))};
}

PythonLine PythonFunctions::line_at(std::uintptr_t code, std::uint64_t fingerprint,
                                    std::int64_t instruction, bool is_command) {
  const std::uint64_t hash = mix(fingerprint, 2 * instruction + is_command);
  if (const std::uint32_t number = numbers_.find(hash)) {
    return std::bit_cast<PythonLine>(lines_[number]);
  }
  const Locked locked(lock_);
  const PythonLine line = describe(code, instruction, is_command);
  if (numbers_.find(hash) == 0 && numbers_.reserve() && lines_.reserve(count_ + 1)) {
    lines_.set(++count_, std::bit_cast<std::uint64_t>(line));
    numbers_.insert(hash, count_);
  }
  return line;
}

}  // namespace peakmark::probe
