// AddressSanitizer refuses to start behind a preloaded library, in case that takes its calls away.
// The probe passes each one on.
#include <cstring>

#include "probe/linking/linking.hpp"

namespace peakmark::probe {

extern "C" [[gnu::visibility("default")]] const char* asan_options() __asm__(
    "__asan_default_options");

const char* asan_options() {
  ensure_linked();
  // Behind another allocator, the sanitizer is right to refuse.
  const bool gets_calls = std::strstr(linkage.allocator_path, "asan") != nullptr;
  return gets_calls ? "verify_asan_link_order=0" : "";
}

}  // namespace peakmark::probe
