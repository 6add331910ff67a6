#pragma once

#include <array>
#include <climits>
#include <cstdint>

#include "record/cipher.hpp"
#include "record/memory.hpp"
#include "record/settings.hpp"

namespace peakmark::probe {

/// What peakmark asked for. Text is copied, because a program may overwrite its environment.
struct Settings {
  bool has_stacks = false;
  bool has_lifetimes = false;
  PerMemory<std::int64_t> limit_bytes{};  ///< 0 for none.
  bool measures_loop = false;
  std::int64_t loop_iterations = 0;  ///< 0 for as many as the benchmark's library asks.
  record::Key key{};
  const char* folder = nullptr;  ///< Null unless the program runs under peakmark.
  const char* preload = nullptr;
  /// Whole `NAME=value` entries, for a program that drops them from a child's environment.
  std::array<char, PATH_MAX> settings_entry{};
  std::array<char, PATH_MAX> preload_entry{};
  std::array<char, PATH_MAX> layers_entry{};  ///< Empty if there is none.

  [[nodiscard]] bool has_limit(Memory memory) const { return limit_bytes[memory] != 0; }
};

inline constinit Settings settings;

void read_settings(char* const* environment);

/// The value in a `NAME=value` entry, or null if the entry has another name.
const char* value_in(const char* entry, const char* name);
/// Null if the environment lacks it.
const char* find_value(char* const* environment, const char* name);

}  // namespace peakmark::probe
