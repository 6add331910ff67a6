// Notes which caching allocators are loaded and on when device memory is asked for.
#include "device/cuda/caches.hpp"

#include <unistd.h>

#include "probe/linking/loaded_module.hpp"
#include "record/device_caches.hpp"
#include "record/device_calls.hpp"

namespace peakmark::device::cuda {
namespace {

/// As it is now: scripts often set it themselves, before they import the framework.
bool is_in_environment(std::string_view setting) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (setting == *entry) return true;
  }
  return false;
}

}  // namespace

void note_caches() {
  if (!probe::replace_if(may_have_new_modules, true, false)) return;
  probe::for_each_module([](const probe::LoadedModule& module) {
    const std::string_view path = module.path();
    for (std::uint32_t i = 0; i < record::kDeviceCaches.size(); ++i) {
      const record::DeviceCache& cache = record::kDeviceCaches[i];
      if (path.find(cache.module) != path.npos && !is_in_environment(cache.off_switch)) {
        record::peakmark_device_cache(i);
      }
    }
  });
}

}  // namespace peakmark::device::cuda
