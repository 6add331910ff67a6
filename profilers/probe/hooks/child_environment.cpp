#include "probe/hooks/child_environment.hpp"

#include <algorithm>
#include <cstring>

#include "probe/base/filters.hpp"
#include "probe/base/settings.hpp"
#include "probe/base/system_call.hpp"
#include "probe/linking/linking.hpp"
#include "record/gpu_runtimes.hpp"
#include "record/record.hpp"

namespace peakmark::probe {
namespace {

constexpr const char* kLoaderVariable = "LD_PRELOAD";
constexpr std::size_t kAddedEntries = 6;  // Five variables and the null at the end.

/// What follows the probe in a list of libraries, and the CUDA hook if that comes next.
const char* allocator_in(const char* preload) {
  const char* rest = strchrnul(preload, ':');
  if (*rest == '\0') return rest;
  const char* const end = strchrnul(++rest, ':');
  if (!std::string_view(rest, end).ends_with(record::kCudaHookFile)) return rest;
  return *end == '\0' ? end : end + 1;
}

/// In a chroot, or as a user who may not read it, the loader would complain on the child's standard
/// error.
bool is_out_of_reach(const char* library) {
  const long access = system_call(SYS_faccessat, AT_FDCWD, library, R_OK);
  return access == -ENOENT || access == -EACCES;
}

bool lacks_filters(char* const* given) {
  const char* const own = value_in(filters.environment_entry(), record::kFiltersVariable);
  const char* const passed = find_value(given, record::kFiltersVariable);
  return own != nullptr && (passed == nullptr || std::strcmp(passed, own) != 0);
}

const char* loadable_part(const char* preload, const LaunchedProgram& program) {
  if (!program.accepts_preload()) return "";
  if (!is_out_of_reach(linkage.probe_path)) return preload;
  return is_out_of_reach(allocator_in(preload)) ? "" : allocator_in(preload);
}

template <class Visit>
void for_each_library(const char* list, Visit visit) {
  while (*(list += std::strspn(list, ": ")) != '\0') {
    const std::string_view library(list, std::strcspn(list, ": "));
    visit(library);
    list += library.size();
  }
}

}  // namespace

ChildEnvironment::ChildEnvironment(char* const* given, const LaunchedProgram& program)
    : given_(given), lacks_filters_(lacks_filters(given)) {
  const char* wanted_preload = nullptr;
  bool has_settings = false;
  lacks_layers_ = settings.layers_entry[0] != '\0';
  for (; given != nullptr && given[count_] != nullptr; ++count_) {
    const char* const entry = given[count_];
    if (const char* const value = value_in(entry, kLoaderVariable)) given_preload_ = value;
    if (const char* const value = value_in(entry, record::kPreloadVariable)) wanted_preload = value;
    if (value_in(entry, record::kSettingsVariable) != nullptr) has_settings = true;
    if (value_in(entry, record::kLayersVariable) != nullptr) lacks_layers_ = false;
  }
  // If they are there, they may be those of a peakmark that runs under this one.
  lacks_settings_ = !has_settings || wanted_preload == nullptr;
  preload_ = lacks_settings_ ? settings.preload : wanted_preload;
  if (settings.folder == nullptr) return;
  loadable_ = loadable_part(preload_, program);
  changes_preload_ = loadable_ != preload_ || std::strstr(given_preload_, preload_) == nullptr;
}

std::size_t ChildEnvironment::room_bytes() const {
  if (settings.folder == nullptr) return 0;
  if (!lacks_settings_ && !lacks_layers_ && !lacks_filters_ && !changes_preload_) return 0;
  return (count_ + kAddedEntries) * sizeof(char*) + std::strlen(kLoaderVariable) +
         std::strlen(preload_) + std::strlen(given_preload_) + sizeof "=:";
}

void ChildEnvironment::write_preload(char* text) const {
  char* end = stpcpy(text, loadable_);
  for_each_library(given_preload_, [&](std::string_view library) {
    bool is_peakmarks = false;
    for_each_library(preload_, [&](std::string_view own) { is_peakmarks |= own == library; });
    if (is_peakmarks) return;
    if (end != text) *end++ = ':';
    end = std::copy(library.begin(), library.end(), end);
  });
  *end = '\0';
}

char* const* ChildEnvironment::build(void* room) const {
  auto* const entries = static_cast<char**>(room);
  char** next = entries;
  for (std::size_t i = 0; i < count_; ++i) {
    const bool is_setting = value_in(given_[i], record::kSettingsVariable) != nullptr ||
                            value_in(given_[i], record::kPreloadVariable) != nullptr;
    const bool is_preload = value_in(given_[i], kLoaderVariable) != nullptr;
    if (lacks_filters_ && value_in(given_[i], record::kFiltersVariable) != nullptr) continue;
    if (!(is_setting && lacks_settings_) && !(is_preload && changes_preload_)) *next++ = given_[i];
  }
  if (lacks_settings_) {
    *next++ = settings.settings_entry.data();
    *next++ = settings.preload_entry.data();
  }
  if (lacks_filters_) *next++ = filters.environment_entry();
  if (lacks_layers_) *next++ = settings.layers_entry.data();
  if (changes_preload_) {
    *next = reinterpret_cast<char*>(entries + count_ + kAddedEntries);
    write_preload(stpcpy(stpcpy(*next++, kLoaderVariable), "="));
  }
  *next = nullptr;
  return entries;
}

}  // namespace peakmark::probe
