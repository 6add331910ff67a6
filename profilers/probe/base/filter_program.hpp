#pragma once

#include <linux/seccomp.h>

#include <cstdint>
#include <string_view>

namespace peakmark::probe {

/// Runs one seccomp filter on a call, as the kernel would, and gives its SECCOMP_RET value.
/// `letters` are as in record/filters.hpp. A filter that the kernel would not accept kills.
std::uint32_t run_filter(std::string_view letters, const seccomp_data& call);

}  // namespace peakmark::probe
