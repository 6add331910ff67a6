#pragma once

#include <algorithm>
#include <array>

#include "profile/enum_names.hpp"
#include "profile/metrics.hpp"

namespace peakmark {

enum class Memory { heap, mapped, device, pinned, managed };

struct MemoryKind {
  Memory memory;
  const char* name;
  const char* peak_metric;
  /// The device hooks count it, and it is never added to the host's figures.
  bool is_from_device_hooks = false;
};

/// In the enumerators' order.
inline constexpr auto kMemoryKinds = std::to_array<MemoryKind>({
    {Memory::heap, "heap", metric::kPeakHeap},
    {Memory::mapped, "mapped", metric::kPeakMapped},
    {Memory::device, "device", metric::kPeakDevice, true},
    {Memory::pinned, "pinned", metric::kPeakPinned, true},
    {Memory::managed, "managed", metric::kPeakManaged, true},
});

template <typename T>
constexpr auto column_of(T MemoryKind::*member) {
  std::array<T, kMemoryKinds.size()> column{};
  std::ranges::transform(kMemoryKinds, column.begin(), member);
  return column;
}

inline constexpr auto kMemories = column_of(&MemoryKind::memory);
constexpr auto names_of(Memory) { return column_of(&MemoryKind::name); }

[[nodiscard]] constexpr const MemoryKind& kind_of(Memory memory) {
  return kMemoryKinds.at(static_cast<std::size_t>(memory));
}
[[nodiscard]] constexpr const char* peak_metric(Memory memory) {
  return kind_of(memory).peak_metric;
}

}  // namespace peakmark
