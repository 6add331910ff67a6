#include "probe/hooks/child_environment.hpp"

#include <algorithm>
#include <cstring>

#include "probe/base/filters.hpp"
#include "probe/base/settings.hpp"
#include "probe/linking/linking.hpp"

namespace peakmark::probe {
namespace {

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
    : given_(given) {
  if (settings.folder == nullptr) return;
  for (; given != nullptr && given[given_count_] != nullptr; ++given_count_) {
    // The loader takes the last.
    const char* const value = value_in(given[given_count_], record::kLoaderVariable);
    if (value != nullptr) given_preload_ = value;
  }
  // If they are there, they may be those of a peakmark that runs under this one.
  preload_ = find_value(given, record::kPreloadVariable);
  if (preload_ == nullptr || find_value(given, record::kSettingsVariable) == nullptr) {
    preload_ = settings.preload;
    set(settings.settings_entry.data());
    set(settings.preload_entry.data());
  }
  if (lacks_filters(given)) set(filters.environment_entry());
  if (settings.layers_entry[0] != '\0' && find_value(given, record::kLayersVariable) == nullptr) {
    set(settings.layers_entry.data());
  }
  loadable_ = loadable_part(preload_, program);
  if (loadable_ == preload_ && std::strstr(given_preload_, preload_) != nullptr)
    loadable_ = nullptr;
}

std::size_t ChildEnvironment::buffer_bytes() const {
  if (entry_count_ == 0 && loadable_ == nullptr) return 0;
  return (given_count_ + entries_.size() + 1) * sizeof(char*) +
         std::strlen(record::kLoaderVariable) + std::strlen(preload_) +
         std::strlen(given_preload_) + sizeof "=:";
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

char* const* ChildEnvironment::build(void* buffer) {
  auto* const whole = static_cast<char**>(buffer);
  if (loadable_ != nullptr) {
    auto* const entry = reinterpret_cast<char*>(whole + given_count_ + entries_.size() + 1);
    write_preload(stpcpy(stpcpy(entry, record::kLoaderVariable), "="));
    set(entry);
  }
  const std::span own(entries_.data(), entry_count_);
  const auto is_replaced = [own](const char* given) {
    return std::ranges::any_of(own, [given](const char* entry) {
      return std::strncmp(given, entry, std::strcspn(entry, "=") + 1) == 0;
    });
  };
  char** const end = std::remove_copy_if(given_, given_ + given_count_, whole, is_replaced);
  *std::ranges::copy(own, end).out = nullptr;
  return whole;
}

}  // namespace peakmark::probe
