#include "probe/stacks/modules.hpp"

#include <sys/auxv.h>

#include <array>
#include <climits>
#include <cstring>
#include <string_view>

#include "probe/base/files.hpp"
#include "probe/linking/find_module.hpp"
#include "probe/linking/loaded_module.hpp"

namespace peakmark::probe {
namespace {

std::string_view build_id_of(const dl_find_object& found) {
  for (const ElfSegment& segment : segments_of(found)) {
    if (segment.p_type != PT_NOTE) continue;
    const std::uintptr_t alignment = segment.p_align == 8 ? 8 : 4;
    std::uintptr_t at = found.dlfo_link_map->l_addr + segment.p_vaddr;
    const std::uintptr_t end = at + segment.p_memsz;
    while (at + sizeof(ElfW(Nhdr)) <= end) {
      const auto* const note = reinterpret_cast<const ElfW(Nhdr)*>(at);
      const std::uintptr_t content = round_up(at + sizeof *note + note->n_namesz, alignment);
      at = round_up(content + note->n_descsz, alignment);
      if (at <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
          std::memcmp(note + 1, "GNU", 4) == 0) {
        return {reinterpret_cast<const char*>(content), note->n_descsz};
      }
    }
  }
  return {};
}

/// By the pages of its first segment.
std::array<char, 64> link_to_file_of(const link_map& module) {
  constexpr std::string_view kFolder = "/proc/self/map_files/";
  std::array<char, 64> link{};
  dl_find_object found;
  if (!find_module(module.l_ld, found)) return link;
  for (const ElfSegment& segment : segments_of(found)) {
    if (segment.p_type != PT_LOAD) continue;
    const std::uintptr_t start = module.l_addr + segment.p_vaddr;
    char* at = std::copy(kFolder.begin(), kFolder.end(), link.data());
    at = std::to_chars(at, &link.back(), start & ~(page_bytes() - 1), 16).ptr;
    *at++ = '-';
    std::to_chars(at, &link.back(), round_up(start + segment.p_filesz, page_bytes()), 16);
    break;
  }
  return link;
}

}  // namespace

std::string_view absolute_path_of(const link_map& module, std::span<char> path) {
  std::string_view name = module.l_name;
  if (name.empty()) {
    // If the loader was itself the command, the kernel loaded none, and its `exe` is the loader.
    const std::string_view program = read_link(
        getauxval(AT_BASE) != 0 ? "/proc/self/exe" : link_to_file_of(module).data(), path);
    if (!program.empty()) return program;
    name = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  }
  if (name.starts_with('/') || name.starts_with("linux-vdso")) return name;
  const long folder_bytes = system_call(SYS_getcwd, path.data(), path.size());
  if (folder_bytes <= 0 || folder_bytes + name.size() > path.size()) return name;
  path[folder_bytes - 1] = '/';
  std::memcpy(&path[folder_bytes], name.data(), name.size());
  return {path.data(), folder_bytes + name.size()};
}

namespace {

std::uint64_t hash_of_loaded(const dl_find_object& found) {
  return mix(mix(kHashSeed, reinterpret_cast<std::uintptr_t>(found.dlfo_link_map)),
             found.dlfo_link_map->l_addr);
}

}  // namespace

std::uint32_t ModuleList::add_loaded(const dl_find_object& found, std::uintptr_t instruction) {
  static constinit std::array<char, PATH_MAX> buffer{};  // Too large for the program's stack.
  const std::string_view path = absolute_path_of(*found.dlfo_link_map, buffer);
  const std::string_view build_id = build_id_of(found);
  record::Module entry{};
  entry.build_id_bytes = build_id.size() <= entry.build_id.size() ? build_id.size() : 0;
  std::copy_n(build_id.data(), entry.build_id_bytes, entry.build_id.data());
  const std::uint32_t module =
      listed_.number_of(mix_text(mix_text(kHashSeed, path), build_id), entry, path);
  if (module != 0 && by_link_map_.reserve() && loaded_samples_.reserve(loaded_count_)) {
    by_link_map_.insert(hash_of_loaded(found), module);
    loaded_samples_.set(loaded_count_++, instruction);
  }
  return module;
}

record::Place ModuleList::place_at(std::uintptr_t instruction) {
  dl_find_object found;
  if (!find_module(reinterpret_cast<void*>(instruction), found)) {
    return {.offset = instruction};
  }
  std::uint32_t module = by_link_map_.find(hash_of_loaded(found));
  if (module == 0) module = add_loaded(found, instruction);
  return {.offset = module == 0 ? instruction : instruction - found.dlfo_link_map->l_addr,
          .module = module};
}

bool ModuleList::forget_if_any_unloaded() {
  for (std::size_t i = 0; i < loaded_count_; ++i) {
    dl_find_object found;
    if (find_module(reinterpret_cast<void*>(loaded_samples_[i]), found)) continue;
    by_link_map_.clear();
    loaded_count_ = 0;
    return true;
  }
  return false;
}

}  // namespace peakmark::probe
