#include "probe/stacks/eh_frame.hpp"

#include <dwarf.h>

#include <cstring>

namespace peakmark::probe {
namespace {

std::uintptr_t address_of(std::string_view bytes) {
  return reinterpret_cast<std::uintptr_t>(bytes.data());
}

/// From an address to the module's end. It has failed if the address is outside.
ByteReader reader_at(const UnwindTables& tables, std::uintptr_t address) {
  ByteReader reader(tables.module);
  reader.take(address - address_of(tables.module));
  return reader;
}

/// What follows an entry's length. Empty for the 64-bit form, which nothing emits.
ByteReader entry_at(const UnwindTables& tables, std::uintptr_t address) {
  ByteReader reader = reader_at(tables, address);
  return ByteReader(reader.take(reader.number(4)));
}

/// Searches the sorted table in .eh_frame_hdr for the last function that starts at or before.
/// Gives the address of its entry, or 0.
std::uintptr_t find_entry(const UnwindTables& tables, std::uintptr_t instruction) {
  // The only encoding that linkers write.
  constexpr std::uint8_t kOffsetsFromHeader = DW_EH_PE_datarel | DW_EH_PE_sdata4;
  struct Row {
    std::int32_t function;
    std::int32_t entry;
  };
  ByteReader header = reader_at(tables, tables.header);
  const std::uint8_t version = header.byte();
  const std::uint8_t section_encoding = header.byte();
  const std::uint8_t count_encoding = header.byte();
  if (version != 1 || header.byte() != kOffsetsFromHeader) return 0;
  read_pointer(header, section_encoding);
  std::uint64_t end = read_pointer(header, count_encoding);
  if (end > header.size() / sizeof(Row)) return 0;

  std::uintptr_t entry = 0;
  for (std::uint64_t begin = 0; begin < end;) {
    const std::uint64_t middle = (begin + end) / 2;
    Row row;  // Copied, since a damaged header may leave the rows unaligned.
    std::memcpy(&row, &header.rest()[middle * sizeof row], sizeof row);
    if (tables.header + row.function > instruction) {
      end = middle;
    } else {
      entry = tables.header + row.entry;
      begin = middle + 1;
    }
  }
  return entry;
}

/// Gives nothing if the entry is unsupported.
std::optional<FunctionUnwindInfo> read_common_entry(ByteReader entry) {
  entry.take(4);
  const std::uint8_t version = entry.byte();
  std::string_view letters = entry.text();
  FunctionUnwindInfo info{.code_alignment = entry.leb128(),
                          .data_alignment = entry.leb128(true),
                          .has_augmentation_data = letters.starts_with('z')};
  entry.leb128();  // The return address's column: always 16.
  if (version != 1 && version != 3) return std::nullopt;
  if (!info.has_augmentation_data && !letters.empty()) return std::nullopt;

  ByteReader data(entry.take(info.has_augmentation_data ? entry.leb128() : 0));
  for (const char letter : letters) {
    switch (letter) {
      case 'z': break;
      case 'R': info.pointer_encoding = data.byte(); break;
      case 'P': read_pointer(data, data.byte()); break;
      case 'L': data.byte(); break;
      case 'S': info.is_signal_frame = true; break;
      default: return std::nullopt;
    }
  }
  info.initial_instructions = entry.rest();
  return entry.has_failed() || data.has_failed() ? std::nullopt : std::optional(info);
}

}  // namespace

std::uint64_t read_pointer(ByteReader& reader, std::uint8_t encoding) {
  const std::uintptr_t place = (encoding & 0x70) == DW_EH_PE_pcrel ? address_of(reader.rest()) : 0;
  switch (encoding & 0x0f) {
    case DW_EH_PE_uleb128: return place + reader.leb128();
    case DW_EH_PE_udata2: return place + reader.number(2);
    case DW_EH_PE_udata4: return place + reader.number(4);
    case DW_EH_PE_sleb128: return place + reader.leb128(true);
    case DW_EH_PE_sdata2: return place + static_cast<std::int16_t>(reader.number(2));
    case DW_EH_PE_sdata4: return place + static_cast<std::int32_t>(reader.number(4));
    default: return place + reader.number(8);
  }
}

std::optional<FunctionUnwindInfo> find_unwind_info(const UnwindTables& tables,
                                                   std::uintptr_t instruction) {
  ByteReader entry = entry_at(tables, find_entry(tables, instruction));
  const std::uintptr_t place = address_of(entry.rest());
  auto info = read_common_entry(entry_at(tables, place - entry.number(4)));
  if (!info) return std::nullopt;
  info->start = read_pointer(entry, info->pointer_encoding);
  const std::uint64_t code_bytes = read_pointer(entry, info->pointer_encoding & 0x0f);
  if (info->has_augmentation_data) entry.take(entry.leb128());
  info->instructions = entry.rest();
  return entry.has_failed() || instruction - info->start >= code_bytes ? std::nullopt : info;
}

}  // namespace peakmark::probe
