#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace peakmark {

/// How every mark that stands for a secret begins.
inline constexpr std::string_view kMaskOpening = "<masked";

struct Credential {
  std::size_t position = 0;
  std::string_view value;
  std::string_view name;  ///< As the text calls it, or else its kind.
};

/// Those that their place or their shape gives away. A zero byte in the text
/// ends a command's argument.
[[nodiscard]] std::vector<Credential> find_credentials(std::string_view text);

/// Masks the string literals that follow a credential's name in a line of source code, where a
/// type, a prefix or a call may stand between the two.
[[nodiscard]] std::string with_literals_masked(std::string_view line);

/// Whether a variable's name is like API_TOKEN or PGPASSWORD.
[[nodiscard]] bool is_credential_variable(std::string_view name);
/// Not just like CACHE_KEY or TOKEN_LIMIT.
[[nodiscard]] bool is_surely_credential(std::string_view name);

/// Whether it has both letters and digits.
[[nodiscard]] bool looks_random(std::string_view value);

}  // namespace peakmark
