#include "probe/stacks/eh_frame.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "probe/stacks/dwarf_cursor.hpp"

namespace peakmark::probe {
namespace {

/// A damaged table must not lead out of its module.
bool is_within(const dl_find_object& module, const void* start, std::uint64_t bytes) {
  const auto end = reinterpret_cast<std::uintptr_t>(module.dlfo_map_end);
  return start >= module.dlfo_map_start && start <= module.dlfo_map_end &&
         bytes <= end - reinterpret_cast<std::uintptr_t>(start);
}

/// Searches the sorted table in .eh_frame_hdr for the last function that starts at or before.
const std::uint8_t* find_entry(const dl_find_object& module, std::uintptr_t instruction) {
  constexpr std::uint8_t kOffsetsFromHeader = 0x3b;  // The only encoding that linkers write.
  struct Row {
    std::int32_t function;
    std::int32_t entry;
  };
  const auto* const header = static_cast<const std::uint8_t*>(module.dlfo_eh_frame);
  DwarfCursor cursor(header);
  const std::uint8_t version = cursor.byte();
  const std::uint8_t section_encoding = cursor.byte();
  const std::uint8_t count_encoding = cursor.byte();
  if (version != 1 || cursor.byte() != kOffsetsFromHeader) return nullptr;
  cursor.pointer(section_encoding);
  const std::uint64_t count = cursor.pointer(count_encoding);

  const auto* const rows = reinterpret_cast<const Row*>(cursor.at);
  if (count > UINT32_MAX || !is_within(module, rows, count * sizeof(Row))) return nullptr;
  const auto wanted =
      static_cast<std::int64_t>(instruction - reinterpret_cast<std::uintptr_t>(header));
  const Row* const after = std::partition_point(
      rows, rows + count, [wanted](const Row& row) { return row.function <= wanted; });
  return after == rows ? nullptr : header + after[-1].entry;
}

/// Reads an entry's length, and returns its end; null for the 64-bit form, which nothing emits.
const std::uint8_t* read_end(const dl_find_object& module, DwarfCursor& cursor) {
  if (!is_within(module, cursor.at, sizeof(std::uint32_t))) return nullptr;
  const auto length = cursor.fixed<std::uint32_t>();
  return length != 0 && is_within(module, cursor.at, length) ? cursor.at + length : nullptr;
}

/// Returns whether functions have augmentation data, or nothing if the entry is unsupported.
std::optional<bool> read_common_entry(const dl_find_object& module, DwarfCursor cursor,
                                      FunctionUnwindInfo& info) {
  const std::uint8_t* const end = read_end(module, cursor);
  if (end == nullptr) return std::nullopt;
  cursor.fixed<std::uint32_t>();
  const std::uint8_t version = cursor.byte();
  const auto* letter = reinterpret_cast<const char*>(cursor.at);
  cursor.at += std::strlen(letter) + 1;
  const bool has_data = *letter == 'z';
  if ((version != 1 && version != 3) || (!has_data && *letter != '\0')) return std::nullopt;
  info.code_alignment = cursor.unsigned_leb();
  info.data_alignment = cursor.signed_leb();
  cursor.unsigned_leb();  // The return address's column: always 16.

  if (has_data) {
    const std::uint64_t data_bytes = cursor.unsigned_leb();
    if (!is_within(module, cursor.at, data_bytes)) return std::nullopt;
    DwarfCursor data = cursor;
    cursor.at += data_bytes;
    while (*++letter != '\0') {
      switch (*letter) {
        case 'R': info.pointer_encoding = data.byte(); break;
        case 'P': data.pointer(data.byte()); break;
        case 'L': data.byte(); break;
        case 'S': info.is_signal_frame = true; break;
        default: return std::nullopt;
      }
    }
  }
  if (cursor.at > end) return std::nullopt;
  info.initial_instructions = {cursor.at, end};
  return has_data;
}

}  // namespace

std::optional<FunctionUnwindInfo> find_unwind_info(std::uintptr_t instruction) {
  dl_find_object module;
  if (_dl_find_object(reinterpret_cast<void*>(instruction), &module) != 0 ||
      module.dlfo_eh_frame == nullptr) {
    return std::nullopt;
  }
  DwarfCursor cursor(find_entry(module, instruction));
  const std::uint8_t* const end = read_end(module, cursor);
  if (end == nullptr) return std::nullopt;

  FunctionUnwindInfo info;
  const std::uint8_t* const place = cursor.at;
  const std::optional<bool> has_data =
      read_common_entry(module, DwarfCursor(place - cursor.fixed<std::uint32_t>()), info);
  if (!has_data) return std::nullopt;
  info.start = cursor.pointer(info.pointer_encoding);
  if (instruction - info.start >= cursor.pointer(info.pointer_encoding & 0x0f)) return std::nullopt;
  if (*has_data) {
    const std::uint64_t data_bytes = cursor.unsigned_leb();
    cursor.at += data_bytes;
  }
  if (cursor.at < place || cursor.at > end) return std::nullopt;
  info.instructions = {cursor.at, end};
  return info;
}

}  // namespace peakmark::probe
