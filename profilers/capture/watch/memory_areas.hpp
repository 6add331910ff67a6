#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace peakmark {

struct FileId {
  dev_t device = 0;
  ino_t inode = 0;

  auto operator<=>(const FileId&) const = default;
};

/// One mapping in /proc/PID/maps.
struct MemoryArea {
  /// What its private pages are. A shared area has none.
  enum class Kind { anonymous, thread_arena, stack, static_data, written_file, shared };

  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  Kind kind = Kind::anonymous;
  bool is_writable = false;
  std::uint64_t offset = 0;
  FileId file;
  std::string name;
};

/// Those that can be read or written, in address order and with no overlap, though the kernel lists
/// an area twice if it grows meanwhile.
[[nodiscard]] std::vector<MemoryArea> parse_memory_areas(std::string_view maps);

/// The kernel joins an anonymous area to a module's zeroed data if they happen to touch. This parts
/// the large ones again, by the modules' files.
void part_from_static_data(std::vector<MemoryArea>& areas);

}  // namespace peakmark
