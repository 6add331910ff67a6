#pragma once

#include <array>
#include <climits>
#include <cstdint>

namespace peakmark::probe {

/// What peakmark asked for. Text is copied, because a program may overwrite its environment.
struct Settings {
  bool has_stacks = false;
  /// How far a tally may move before it is published. Lifetimes need every change.
  std::int64_t publish_bytes = 0;
  std::int64_t heap_limit_bytes = 0;  ///< 0 for none.
  std::int64_t device_limit_bytes = 0;
  const char* folder = nullptr;  ///< Null unless the program runs under peakmark.
  const char* preload = nullptr;
  /// Whole `NAME=value` entries, for a program that drops them from a child's environment.
  std::array<char, PATH_MAX> settings_entry{};
  std::array<char, PATH_MAX> preload_entry{};
  std::array<char, PATH_MAX> layers_entry{};  ///< Empty if there is none.

  [[nodiscard]] bool has_lifetimes() const { return publish_bytes == 0; }
};

inline constinit Settings settings;

void read_settings(char* const* environment);

/// The value in a `NAME=value` entry, or null if the entry has another name.
const char* value_in(const char* entry, const char* name);
/// Null if the environment lacks it.
const char* find_value(char* const* environment, const char* name);

}  // namespace peakmark::probe
