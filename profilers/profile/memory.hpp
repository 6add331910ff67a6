#pragma once

#include <algorithm>
#include <array>

#include "profile/enum_names.hpp"
#include "profile/metrics.hpp"
#include "record/memory.hpp"

namespace peakmark {

struct MemoryKind {
  Memory memory;
  const char* name;
  const char* peak_metric;
  const char* after_size;  ///< In a sentence, as in "64 MiB of heap".
  /// The device hooks count it, and it is never added to the host's figures.
  bool is_from_device_hooks = false;
};

inline constexpr auto kMemoryKinds = std::to_array<MemoryKind>({
    {Memory::heap, "heap", metric::kPeakHeap, "of heap"},
    {Memory::mapped, "mapped", metric::kPeakMapped, "mapped"},
    {Memory::device, "device", metric::kPeakDevice, "of device memory", true},
    {Memory::pinned, "pinned", metric::kPeakPinned, "pinned", true},
    {Memory::managed, "managed", metric::kPeakManaged, "managed (an estimate)", true},
});
static_assert(std::ranges::equal(kMemoryKinds, kMemories, {}, &MemoryKind::memory));

constexpr auto names_of(Memory) {
  std::array<const char*, kMemoryKinds.size()> names{};
  std::ranges::transform(kMemoryKinds, names.begin(), &MemoryKind::name);
  return names;
}

[[nodiscard]] constexpr const MemoryKind& kind_of(Memory memory) {
  return kMemoryKinds.at(static_cast<std::size_t>(memory));
}
[[nodiscard]] constexpr const char* peak_metric(Memory memory) {
  return kind_of(memory).peak_metric;
}

}  // namespace peakmark
