// Moves the first instructions of an x86-64 function, to make room there for a jump.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace peakmark::probe {

inline constexpr std::size_t kJumpBytes = 5;
/// The most that `move_start` writes.
inline constexpr std::size_t kMostMovedBytes = 48;

/// Writes code at `copy` that does what the function does, once its first kJumpBytes are written
/// over. Returns false unless it knows every instruction there, and nothing jumps between them. It
/// may read a little past a function's end, where there is padding or more code.
bool move_start(std::span<const std::uint8_t> function, std::uint8_t* copy);

/// Returns false if the target is out of reach.
bool write_jump(std::uint8_t* at, const void* target);

}  // namespace peakmark::probe
