#include "probe/linking/find_module.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "probe/base/shared_word.hpp"
#include "probe/linking/loaded_module.hpp"

namespace peakmark::probe {
namespace {

/// A reader follows none of its pointers: another thread may have unmapped the module just now.
struct ListedModule {
  AddressRange range;  ///< Its end is written last, and is 0 in a free place.
  link_map* map = nullptr;
  const ElfSegment* segments = nullptr;
  void* eh_frame = nullptr;
  std::array<AddressRange, 8> loads{};  ///< The last also covers any further segments.
  bool is_still_there = false;
};

/// A module never moves in it, so a reader needs no lock. The loader's lock keeps writers apart.
constinit std::array<ListedModule, 4096> listed_modules{};
constinit std::size_t places_used = 0;

bool is_same(const ListedModule& one, const ListedModule& other) {
  return one.map == other.map && one.range.begin == other.range.begin &&
         one.range.end == other.range.end && one.segments == other.segments;
}

template <class Visit>
void for_each_to_list(Visit visit) {
  link_map* map = _r_debug.r_map;
  for_each_module([&](const LoadedModule& module) {
    while (map != nullptr && map->l_name != module.path()) map = map->l_next;
    // libc closes its character converters without a call of dlclose, so theirs would go stale.
    if (map == nullptr || module.find("gconv") != nullptr) return;
    ListedModule entry{.range = module.range(), .map = map, .segments = module.segments().data()};
    for (std::size_t count = 0; const ElfSegment& segment : module.segments()) {
      void* const start = module.at(segment.p_vaddr);
      if (segment.p_type == PT_GNU_EH_FRAME) entry.eh_frame = start;
      if (segment.p_type != PT_LOAD) continue;
      AddressRange& range = entry.loads[std::min(count++, entry.loads.size() - 1)];
      if (range.end == 0) range.begin = reinterpret_cast<std::uintptr_t>(start);
      range.end = reinterpret_cast<std::uintptr_t>(start) + segment.p_memsz;
    }
    entry.range.begin &= ~static_cast<std::uintptr_t>(getpagesize() - 1);
    visit(entry);
  });
}

/// Places are mostly in the loader's order, so the search starts at the last one that was found.
ListedModule* place_of(const ListedModule& wanted) {
  static constinit std::size_t last = 0;
  for (std::size_t tries = 0; tries < places_used; ++tries, last = (last + 1) % places_used) {
    if (is_same(listed_modules[last], wanted)) return &listed_modules[last];
  }
  return nullptr;
}

void unlist_absent() {
  for_each_to_list([](const ListedModule& module) {
    if (ListedModule* const place = place_of(module)) place->is_still_there = true;
  });
  for (ListedModule& place : std::span(listed_modules).first(places_used)) {
    if (!std::exchange(place.is_still_there, false)) store(place.range.end, 0);
  }
}

void list_if_new(const ListedModule& module) {
  if (place_of(module) != nullptr) return;
  std::size_t index = 0;
  while (index < places_used && listed_modules[index].range.end != 0) ++index;
  if (index == listed_modules.size()) return;
  ListedModule& place = listed_modules[index];
  store(place.range.begin, module.range.begin);
  place.map = module.map;
  place.segments = module.segments;
  place.eh_frame = module.eh_frame;
  place.loads = module.loads;
  store(place.range.end, module.range.end);
  store(places_used, std::max(places_used, index + 1));
}

/// Calls `update` with the loader's counts of changes. Its lock is held, and may be taken again.
template <class Update>
void update_list(Update update) {
  if (_dl_find_object != nullptr || !has_glibc()) return;
  dl_iterate_phdr(
      [](dl_phdr_info* counts, std::size_t, void* context) {
        static constinit unsigned long long removals = 0;
        if (std::exchange(removals, counts->dlpi_subs) != counts->dlpi_subs) unlist_absent();
        (*static_cast<Update*>(context))(*counts);
        return 1;
      },
      &update);
}

}  // namespace

bool find_module(const void* address, dl_find_object& found) {
  if (_dl_find_object != nullptr) return _dl_find_object(const_cast<void*>(address), &found) == 0;
  const auto wanted = reinterpret_cast<std::uintptr_t>(address);
  for (const ListedModule& place : std::span(listed_modules).first(load(places_used))) {
    const std::uintptr_t end = load(place.range.end);
    const std::uintptr_t begin = load(place.range.begin);
    // The second reading tells whether both were of one module.
    if (wanted >= end || wanted < begin || load(place.range.end) != end) continue;
    const auto has_it = [address](AddressRange range) { return range.contains(address); };
    if (std::ranges::none_of(place.loads, has_it)) continue;
    found.dlfo_map_start = reinterpret_cast<void*>(begin);
    found.dlfo_map_end = reinterpret_cast<void*>(end);
    found.dlfo_link_map = place.map;
    found.dlfo_eh_frame = place.eh_frame;
    return true;
  }
  return false;
}

dl_find_object find_library_at_start(const void* address) {
  dl_find_object found;
  found.dlfo_map_start = nullptr;
  for (link_map* map = _r_debug.r_map; map != nullptr; map = map->l_next) {
    void* const start = reinterpret_cast<void*>(map->l_addr);
    // The bias of gVisor's vDSO lies past its dynamic section, and is not where it starts.
    if (start > address || start < found.dlfo_map_start || start > map->l_ld) continue;
    found.dlfo_map_start = start;
    found.dlfo_link_map = map;
  }
  return found;
}

void list_opened_modules() {
  update_list([](const dl_phdr_info& counts) {
    static constinit unsigned long long additions = 0;
    if (std::exchange(additions, counts.dlpi_adds) != counts.dlpi_adds)
      for_each_to_list(list_if_new);
  });
}

// It lists none: another thread's dlopen may be under way, and may yet fail.
void unlist_closed_modules() {
  update_list([](const dl_phdr_info&) {});
}

}  // namespace peakmark::probe
