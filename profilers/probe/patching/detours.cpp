#include "probe/patching/detours.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <functional>

#include "probe/base/system_call.hpp"
#include "probe/patching/instructions.hpp"

namespace peakmark::probe {
namespace {

#if defined(__x86_64__)
constexpr bool kCanPatchCode = true;
#else
constexpr bool kCanPatchCode = false;
#endif

/// The hook may be out of the reach of a short jump, so this lies near the function.
struct Landing {
  std::array<std::uint8_t, 8> jump_to_hook{0xff, 0x25, 2};  ///< jmp *hook(%rip)
  void* hook = nullptr;
  std::array<std::uint8_t, kMostMovedBytes> moved_start{};
};

template <class Visit>
void for_each_relocation(const LoadedModule& module, Visit visit) {
  std::ranges::for_each(module.call_relocations(), visit);
  std::ranges::for_each(module.data_relocations(), visit);
}

void note_imported(const LoadedModule& module, std::span<Detour> detours) {
  if (std::ranges::all_of(detours, [](const Detour& one) { return one.function.is_local; })) return;
  for_each_relocation(module, [&](const ElfRelocation& relocation) {
    const ElfSymbol& symbol = module.symbol_of(relocation);
    if (symbol.st_shndx == SHN_UNDEF) return;
    for (Detour& detour : detours) {
      detour.is_imported |= module.at(symbol.st_value) == detour.function.code.data() &&
                            module.name_of(symbol) == detour.function.name;
    }
  });
}

/// Calls that are not bound yet, and libraries that come later, go by the symbol. The rest have its
/// address in a slot. A name that was bound to another module's definition is left so.
void rebind(const LoadedModule& owner, std::span<Detour> detours) {
  owner.with_write_access(owner.symbol_table(), [&] {
    for (const Detour& detour : detours) {
      owner.redirect(detour.function.name.data(), detour.hook);
    }
  });
  for_each_module([&](const LoadedModule& module) {
    for_each_relocation(module, [&](const ElfRelocation& relocation) {
      void** const slot = module.slot_of(relocation);
      const bool is_aligned = relocation.r_offset % sizeof *slot == 0;
      if (!is_aligned || !module.contains(slot) || !owner.contains(*slot)) return;
      for (const Detour& detour : detours) {
        if (*slot != detour.function.code.data()) continue;
        module.with_write_access(slot, [&] { *slot = detour.hook; });
      }
    });
  });
}

/// Without the mark that lets an indirect call land on it, which has to stay.
std::span<std::uint8_t> patchable_part(std::span<std::uint8_t> code) {
  constexpr std::array<std::uint8_t, 4> kEndBranch = {0xf3, 0x0f, 0x1e, 0xfa};
  const bool is_marked =
      code.size() > kEndBranch.size() && std::ranges::equal(code.first<4>(), kEndBranch);
  return code.subspan(is_marked ? kEndBranch.size() : 0);
}

/// Below the module, since the heap grows from a program's end. Empty if there is no room.
AddressRange map_near(const LoadedModule& module, std::size_t bytes) {
  constexpr std::uintptr_t kReach = 1 << 30;
  const std::uintptr_t start = module.range().begin & ~(page_bytes() - 1);
  for (std::uintptr_t gap = bytes; gap < std::min(kReach, start);
       gap = round_up(gap + gap / 8, page_bytes())) {
    const long mapping = system_call(SYS_mmap, start - gap, bytes, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping < 0) break;
    const auto begin = static_cast<std::uintptr_t>(mapping);
    if (begin + kReach - start < 2 * kReach) return {.begin = begin, .end = begin + bytes};
    system_call(SYS_munmap, mapping, bytes);
  }
  return {};
}

bool patch_code(const LoadedModule& module, std::span<Detour> detours, AddressRange pages) {
  auto* const landings = reinterpret_cast<Landing*>(pages.begin);
  for (Landing* landing = landings; const Detour& detour : detours) {
    *landing = {.hook = detour.hook};
    *detour.next = landing->moved_start.data();
    const std::span<std::uint8_t> code = patchable_part(detour.function.code);
    if (!move_start(code, (landing++)->moved_start.data()) ||
        module.code_segment_of(code) != module.code_segment_of(detours[0].function.code)) {
      return false;
    }
  }
  if (system_call(SYS_mprotect, pages.begin, pages.end - pages.begin, PROT_READ | PROT_EXEC) != 0) {
    return false;
  }
  return module.with_write_access(detours[0].function.code.data(), [&] {
    // Each landing has a jump back to its function, so it is within reach.
    for (const Landing* landing = landings; const Detour& detour : detours) {
      write_jump(patchable_part(detour.function.code).data(), landing++);
    }
  });
}

}  // namespace

bool install_detours(const LoadedModule& module, std::span<Detour> detours, AddressRange& pages) {
  note_imported(module, detours);
  const auto border =
      std::partition(detours.begin(), detours.end(), std::mem_fn(&Detour::is_imported));
  const std::span in_tables(detours.begin(), border);
  const std::span in_code(border, detours.end());
  // What is allowed once is allowed again.
  if (!in_tables.empty() && !module.with_write_access(module.symbol_table(), [] {})) return false;
  if (!in_code.empty()) {
    if (!kCanPatchCode) return false;
    pages = map_near(module, round_up(in_code.size() * sizeof(Landing), page_bytes()));
    if (pages.begin == 0 || !patch_code(module, in_code, pages)) return false;
  }
  for (const Detour& detour : in_tables) *detour.next = detour.function.code.data();
  if (!in_tables.empty()) rebind(module, in_tables);
  return true;
}

}  // namespace peakmark::probe
