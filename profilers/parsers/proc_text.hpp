// The texts of /proc. Like all in this folder, it allocates nothing, so the probe can use it too.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace peakmark {

inline std::optional<std::int64_t> number_after(std::string_view label, std::string_view text) {
  const std::size_t at = text.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  text.remove_prefix(std::min(text.find_first_not_of(" \t", at + label.size()), text.size()));
  std::int64_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc()) return std::nullopt;
  return number;
}

/// The id by which a process knows itself, which differs in a PID namespace.
inline std::optional<std::int64_t> innermost_pid(std::string_view status) {
  const std::size_t end = status.find('\n', status.find("NSpid:"));
  if (end == std::string_view::npos) return std::nullopt;
  status.remove_prefix(status.rfind('\t', end));
  return number_after("\t", status);
}

/// Before Linux 5.9, the kernel says only whether there are any.
inline std::int64_t seccomp_filter_count(std::string_view status) {
  return std::max<std::int64_t>(number_after("Seccomp_filters:", status).value_or(0),
                                number_after("Seccomp:", status) > 0 ? 1 : 0);
}

}  // namespace peakmark
