#include "probe/base/settings.hpp"

#include <charconv>
#include <cstring>

#include "record/record.hpp"

namespace peakmark::probe {
namespace {

/// Returns the value inside the copy, or null.
const char* copy_entry(char* const* environment, const char* name,
                       std::array<char, PATH_MAX>& copy) {
  const char* const value = find_value(environment, name);
  if (value == nullptr) return nullptr;
  const std::size_t value_at = std::strlen(name) + 1;
  const std::size_t length = value_at + std::strlen(value);
  if (length >= copy.size()) return nullptr;
  std::memcpy(copy.data(), value - value_at, length + 1);
  return &copy[value_at];
}

}  // namespace

const char* value_in(const char* entry, const char* name) {
  const std::size_t length = std::strlen(name);
  return std::strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1
                                                                        : nullptr;
}

const char* find_value(char* const* environment, const char* name) {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (const char* const value = value_in(*environment, name)) return value;
  }
  return nullptr;
}

void read_settings(char* const* environment) {
  const char* const text =
      copy_entry(environment, record::kSettingsVariable, settings.settings_entry);
  settings.preload = copy_entry(environment, record::kPreloadVariable, settings.preload_entry);
  if (text == nullptr || settings.preload == nullptr || text[0] == '\0' || text[1] != ':') return;
  const char* rest = text + 1;
  for (std::int64_t* const number :
       {&settings.limit_bytes[Memory::heap], &settings.limit_bytes[Memory::device],
        &settings.loop_iterations}) {
    rest = std::from_chars(rest + 1, text + std::strlen(text), *number).ptr;
    if (*rest != ':') return;
  }
  for (std::uint64_t& half : settings.key) {
    rest = std::from_chars(rest + 1, text + std::strlen(text), half, 16).ptr;
    if (*rest != ':') return;
  }
  copy_entry(environment, record::kLayersVariable, settings.layers_entry);
  settings.measures_loop = settings.loop_iterations != record::kNoLoop;
  settings.has_lifetimes = text[0] == record::kLifetimesMode;
  settings.has_stacks = text[0] == record::kStacksMode || settings.has_lifetimes;
  settings.folder = rest + 1;
}

}  // namespace peakmark::probe
