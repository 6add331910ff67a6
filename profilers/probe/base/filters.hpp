#pragma once

#include <linux/seccomp.h>

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "probe/base/system_call.hpp"

namespace peakmark::probe {

/// Runs one seccomp filter on a call, as the kernel would, and gives its SECCOMP_RET value.
/// `letters` are as in record/filters.hpp. A filter that the kernel would not accept kills.
std::uint32_t run_filter(std::string_view letters, const seccomp_data& call);

/// Copies of the process's seccomp filters, on which the probe tries each of its own system calls
/// first. One thread's filter is taken to hold for all. It takes no lock, and outlives a fork.
class FilterList {
 public:
  /// Takes the filters that the program was started under. If the kernel counts more than the
  /// environment describes, they stay unknown.
  void inherit(char* const* environment);

  /// Call before the kernel has it. Returns its place, for `withdraw`.
  char* add(std::span<const sock_filter> instructions);
  /// For one that the kernel did not accept.
  static void withdraw(char* place);

  /// Under unknown filters, only what the loader has already done to start the program.
  [[nodiscard]] bool allows(long number, const CallArguments& arguments) const;

  /// The whole `NAME=value` entry for a child's environment. Empty if there is no filter.
  [[nodiscard]] char* environment_entry() { return entry_.data(); }

 private:
  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] bool passes_all(long number, const CallArguments& arguments) const;
  char* reserve(std::size_t letters);

  bool is_known_ = false;
  bool is_full_ = false;
  std::size_t length_ = 0;
  /// As long as exec lets an entry be. Pages that are not used cost nothing.
  std::array<char, 128 << 10> entry_{};
};

inline constinit FilterList filters;

}  // namespace peakmark::probe
