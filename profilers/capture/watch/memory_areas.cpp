#include "capture/watch/memory_areas.hpp"

#include <link.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>

#include "base/descriptor.hpp"

namespace peakmark {
namespace {

constexpr std::uint64_t kMostGuardBytes = 64 << 10;
/// glibc aligns each heap of a thread's arena to its greatest size.
constexpr std::uint64_t kArenaBytes = 64 << 20;

struct Heading {
  MemoryArea area;
  std::string_view access;
};

std::string_view take_until(char separator, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.find_first_not_of(separator, taken.size()), text.size()));
  return taken;
}

std::uint64_t take_number(char separator, std::string_view& text, int base = 16) {
  const std::string_view digits = take_until(separator, text);
  std::uint64_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number, base);
  return number;
}

/// `begin-end access offset major:minor inode name`
Heading parse_heading(std::string_view line) {
  Heading heading;
  MemoryArea& area = heading.area;
  area.begin = take_number('-', line);
  area.end = take_number(' ', line);
  heading.access = take_until(' ', line);
  area.is_writable = heading.access.find('w') != std::string_view::npos;
  area.offset = take_number(' ', line);
  const std::uint64_t major = take_number(':', line);
  area.file.device = makedev(major, take_number(' ', line));
  area.file.inode = take_number(' ', line, 10);
  area.name = line;
  return heading;
}

MemoryArea::Kind kind_of(const Heading& own, const Heading& before, const std::set<FileId>& code) {
  using Kind = MemoryArea::Kind;
  const MemoryArea& area = own.area;
  if (own.access.ends_with('s')) return Kind::shared;
  if (area.name == "[stack]") return Kind::stack;
  if (area.name.starts_with('/') && !area.name.starts_with("/anon_hugepage")) {
    return code.contains(area.file) ? Kind::static_data : Kind::written_file;
  }
  if (area.name == "[heap]") return Kind::anonymous;
  if (area.begin % kArenaBytes == 0) return Kind::thread_arena;
  if (before.area.end != area.begin) return Kind::anonymous;
  // A thread's stack follows its guard page, and a module's zeroed data follows the rest of it.
  if (before.access == "---p" && area.begin - before.area.begin <= kMostGuardBytes)
    return Kind::stack;
  return before.access == "rw-p" && code.contains(before.area.file) ? Kind::static_data
                                                                    : Kind::anonymous;
}

/// The whole pages that follow the last of a module's own.
std::optional<std::uint64_t> zeroed_bytes_of(const MemoryArea& module) {
  const Descriptor file(open(module.name.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat facts {};
  ElfW(Ehdr) header{};
  if (fstat(file.get(), &facts) != 0 || facts.st_ino != module.file.inode ||
      pread(file.get(), &header, sizeof header, 0) != sizeof header ||
      header.e_phentsize != sizeof(ElfW(Phdr))) {
    return std::nullopt;
  }
  std::vector<ElfW(Phdr)> segments(header.e_phnum);
  std::ignore = pread(file.get(), segments.data(), segments.size() * sizeof segments[0],
                      static_cast<off_t>(header.e_phoff));
  const auto page_end = [page = static_cast<std::uint64_t>(getpagesize())](std::uint64_t at) {
    return (at + page - 1) / page * page;
  };
  std::uint64_t most = 0;
  for (const ElfW(Phdr) & one : segments) {
    if (one.p_type != PT_LOAD) continue;
    most =
        std::max(most, page_end(one.p_vaddr + one.p_memsz) - page_end(one.p_vaddr + one.p_filesz));
  }
  return most;
}

}  // namespace

void part_from_static_data(std::vector<MemoryArea>& areas) {
  constexpr std::uint64_t kLeastBytes = 512 << 10;
  for (std::size_t i = 1; i < areas.size(); ++i) {
    MemoryArea rest = areas[i];
    if (rest.kind != MemoryArea::Kind::static_data || rest.file.inode != 0 ||
        rest.end - rest.begin < kLeastBytes) {
      continue;
    }
    const std::optional<std::uint64_t> bytes = zeroed_bytes_of(areas[i - 1]);
    if (!bytes || *bytes >= rest.end - rest.begin) continue;
    areas[i].end = rest.begin += *bytes;
    rest.kind = MemoryArea::Kind::anonymous;
    areas.insert(areas.begin() + static_cast<std::ptrdiff_t>(++i), rest);
  }
}

std::vector<MemoryArea> parse_memory_areas(std::string_view maps) {
  std::vector<Heading> headings(1);
  std::set<FileId> code;
  while (!maps.empty()) {
    Heading heading = parse_heading(take_until('\n', maps));
    while (headings.size() > 1 && headings.back().area.end > heading.area.begin)
      headings.pop_back();
    if (heading.access.find('x') != std::string_view::npos && heading.area.file.inode != 0) {
      code.insert(heading.area.file);
    }
    headings.push_back(std::move(heading));
  }
  std::vector<MemoryArea> areas;
  for (std::size_t i = 1; i < headings.size(); ++i) {
    if (!headings[i].access.starts_with('r') && !headings[i].area.is_writable) continue;
    areas.emplace_back(headings[i].area).kind = kind_of(headings[i], headings[i - 1], code);
  }
  return areas;
}

}  // namespace peakmark
