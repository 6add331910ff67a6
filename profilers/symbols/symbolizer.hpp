#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.hpp"

namespace peakmark {

/// An executable or library, as the profiled process had it loaded.
struct ModuleFile {
  std::string path;
  std::string build_id;  ///< Raw bytes; may be empty.

  auto operator<=>(const ModuleFile&) const = default;
};

struct NamedAddresses {
  /// One list for each offset, innermost (inlined) first, never empty.
  std::vector<std::vector<Frame>> frames;
  std::vector<std::string> warnings;
};

/// Sorted and distinct addresses in one module. Each is inside a call instruction, less the
/// module's load bias: an ELF virtual address, as addr2line takes it.
using Offsets = std::span<const std::uint64_t>;

/// Calls `visit` with the index of each offset from `start` up to, but not including, `end`.
/// Tables are searched this way round because the offsets are sorted already, and tables are not.
template <class Visit>
void for_each_offset_in(Offsets offsets, std::uint64_t start, std::uint64_t end, Visit visit) {
  auto found = std::lower_bound(offsets.begin(), offsets.end(), start);
  for (; found != offsets.end() && *found < end; ++found) {
    visit(static_cast<std::size_t>(found - offsets.begin()));
  }
}

NamedAddresses name_addresses(const ModuleFile& module, Offsets offsets);

/// Whether a frame is the allocator's, libc's or a standard library's, going by its function,
/// file and module. For frames from elsewhere: name_addresses sets `is_runtime` itself.
bool is_runtime_frame(const Frame& frame);

/// A C++ or Rust symbol as its author would write it, without Rust's hash or the suffix of a
/// compiler's clone (.cold, .isra.0). Any other name comes back as it is, less such a suffix.
std::string demangle(std::string_view symbol);

}  // namespace peakmark
