#include "probe/linking/own_imports.hpp"

#include <dlfcn.h>
#include <gnu/libc-version.h>

#include <optional>

#include "probe/linking/glibc_only.hpp"
#include "probe/linking/loaded_module.hpp"

namespace peakmark::probe {
namespace {

/// Unlike dl_iterate_phdr, this calls nothing that another library replaces.
std::optional<LoadedModule> library_holding(const void* address) {
  dl_find_object found;
  if (_dl_find_object(const_cast<void*>(address), &found) != 0) return std::nullopt;
  const auto* const start = static_cast<const char*>(found.dlfo_map_start);
  const auto* const header = reinterpret_cast<const ElfW(Ehdr)*>(start);
  return LoadedModule({.dlpi_addr = found.dlfo_link_map->l_addr,
                       .dlpi_name = found.dlfo_link_map->l_name,
                       .dlpi_phdr = reinterpret_cast<const ElfSegment*>(start + header->e_phoff),
                       .dlpi_phnum = header->e_phnum});
}

}  // namespace

void bind_own_imports_to_libc() {
  if (!has_glibc()) return;
  const auto probe = library_holding(reinterpret_cast<const void*>(&library_holding));
  const auto libc = library_holding(gnu_get_libc_version());
  if (!probe || !libc) return;
  for (const ElfRelocation& relocation : probe->data_relocations()) {
    const ElfSymbol& wanted = probe->symbol_of(relocation);
    if (wanted.st_shndx != SHN_UNDEF || ELF64_ST_TYPE(wanted.st_info) != STT_FUNC) continue;
    auto* const slot = reinterpret_cast<void**>(probe->bias() + relocation.r_offset);
    if (libc->range().contains(*slot)) continue;
    if (const ElfSymbol* const symbol = libc->find(probe->name_of(wanted))) {
      probe->with_write_access(slot, [&] { *slot = libc->address_of(*symbol); });
    }
  }
}

}  // namespace peakmark::probe
