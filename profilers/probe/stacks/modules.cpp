#include "probe/stacks/modules.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>

#include <array>
#include <climits>
#include <cstring>
#include <span>
#include <string_view>

#include "probe/base/record_file.hpp"
#include "probe/linking/loaded_module.hpp"

namespace peakmark::probe {
namespace {

bool is_executable(const link_map& module) { return module.l_name[0] == '\0'; }

std::span<const ElfSegment> segments_of(const dl_find_object& found) {
  if (is_executable(*found.dlfo_link_map)) {
    return {reinterpret_cast<const ElfSegment*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)};
  }
  const auto* const start = static_cast<const char*>(found.dlfo_map_start);
  const auto* const header = reinterpret_cast<const ElfW(Ehdr)*>(start);
  if (std::memcmp(start, ELFMAG, SELFMAG) != 0 ||
      header->e_phoff + header->e_phnum * sizeof(ElfSegment) > page_bytes()) {
    return {};
  }
  return {reinterpret_cast<const ElfSegment*>(start + header->e_phoff), header->e_phnum};
}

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

/// The result lasts until the next call: a path is too large for the program's stack.
std::string_view absolute_path_of(const link_map& module) {
  static constinit std::array<char, PATH_MAX> path{};
  const std::string_view name = module.l_name;
  if (is_executable(module)) {
    const long length =
        system_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path.data(), path.size());
    if (length < 0) return reinterpret_cast<const char*>(getauxval(AT_EXECFN));
    return {path.data(), static_cast<std::size_t>(length)};
  }
  if (name.starts_with('/') || name.starts_with("linux-vdso")) return name;
  const long folder_bytes = system_call(SYS_getcwd, path.data(), path.size());
  if (folder_bytes <= 0 || folder_bytes + name.size() > path.size()) return name;
  path[folder_bytes - 1] = '/';
  std::memcpy(&path[folder_bytes], name.data(), name.size());
  return {path.data(), folder_bytes + name.size()};
}

std::uint64_t mix_text(std::uint64_t hash, std::string_view text) {
  for (const char letter : text) hash = mix(hash, static_cast<unsigned char>(letter));
  return hash;
}

std::uint64_t hash_of_loaded(const dl_find_object& found) {
  return mix(mix(kHashSeed, reinterpret_cast<std::uintptr_t>(found.dlfo_link_map)),
             found.dlfo_link_map->l_addr);
}

}  // namespace

std::uint32_t ModuleList::list(const dl_find_object& found) {
  const std::string_view path = absolute_path_of(*found.dlfo_link_map);
  const std::string_view build_id = build_id_of(found);
  const std::uint64_t identity = mix_text(mix_text(kHashSeed, path), build_id);
  if (const std::uint32_t listed = by_identity_.find(identity)) return listed;

  const auto fill = [build_id](record::Module& entry) {
    entry.build_id_bytes = build_id.size() <= entry.build_id.size() ? build_id.size() : 0;
    std::copy_n(build_id.data(), entry.build_id_bytes, entry.build_id.data());
  };
  if (!by_identity_.make_room() || record_file.append<record::Module>(fill, path) == nullptr) {
    record_file.set_flag(record::kStacksLost);
    return 0;
  }
  by_identity_.insert(identity, ++listed_count_);
  return listed_count_;
}

std::uint32_t ModuleList::add_loaded(const dl_find_object& found, std::uintptr_t instruction) {
  const std::uint32_t module = list(found);
  if (module != 0 && by_link_map_.make_room() && loaded_samples_.make_room_for(loaded_count_)) {
    by_link_map_.insert(hash_of_loaded(found), module);
    loaded_samples_.set(loaded_count_++, instruction);
  }
  return module;
}

CodePlace ModuleList::place_of(std::uintptr_t instruction) {
  dl_find_object found;
  if (_dl_find_object(reinterpret_cast<void*>(instruction), &found) != 0) {
    return {.offset = instruction};
  }
  std::uint32_t module = by_link_map_.find(hash_of_loaded(found));
  if (module == 0) module = add_loaded(found, instruction);
  return {.module = module,
          .offset = module == 0 ? instruction : instruction - found.dlfo_link_map->l_addr};
}

bool ModuleList::forget_if_any_unloaded() {
  for (std::size_t i = 0; i < loaded_count_; ++i) {
    dl_find_object found;
    if (_dl_find_object(reinterpret_cast<void*>(loaded_samples_[i]), &found) == 0) continue;
    by_link_map_.clear();
    loaded_count_ = 0;
    return true;
  }
  return false;
}

}  // namespace peakmark::probe
