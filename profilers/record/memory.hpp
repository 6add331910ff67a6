#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace peakmark {

/// The kinds of memory that have a peak and sites of their own. profile/memory.hpp names them.
enum class Memory : std::uint32_t { heap, mapped, device, pinned, managed };
inline constexpr std::array kMemories = {Memory::heap, Memory::mapped, Memory::device,
                                         Memory::pinned, Memory::managed};

template <class T>
struct PerMemory : std::array<T, kMemories.size()> {
  T& operator[](Memory memory) { return this->data()[static_cast<std::size_t>(memory)]; }
  const T& operator[](Memory memory) const {
    return this->data()[static_cast<std::size_t>(memory)];
  }
};

}  // namespace peakmark
