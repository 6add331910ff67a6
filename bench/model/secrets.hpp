#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/names.hpp"

namespace peakmark {

using Variables = std::map<std::string, std::string>;

/// Values that must reach no file, and the marks that take their place, as in <masked:password>.
/// A mark says nothing of its value, so a case keeps its identity when a token is rotated.
class Secrets {
 public:
  /// Learns the credentials in a command, so that they are also masked where nothing gives them
  /// away, as in its output.
  void find_in(const std::vector<std::string>& command);
  /// Learns the longer values of a suite's variables, but for numbers, paths and parameters.
  void find_in(const Variables& variables, const Parameters& params);

  /// Masks these secrets, those of peakmark's own environment, and any credential that it finds.
  [[nodiscard]] std::string masked(std::string_view text) const;
  [[nodiscard]] std::vector<std::string> masked(const std::vector<std::string>& command) const;
  /// For what identifies a case. The password "postgres" must not rename the backend of that name.
  void mask_identity(std::string& name, Parameters& params) const;
  void mask_rules(Expectations& rules) const;
  [[nodiscard]] std::string masked_identity(std::string_view text) const;

  /// Whether they tell a case from an earlier one that differs only in them.
  [[nodiscard]] bool are_numbered() const;

  std::map<std::string, std::string, std::less<>> marks;  ///< By value.
};

/// Finds the secrets in the identity of each case of a run, in order. Cases that differ only in
/// them get numbered marks, and so stay apart.
class IdentitySecrets {
 public:
  /// A parameter is also a secret if `command` or `variables` use it as one.
  [[nodiscard]] Secrets next(const std::string& name, const Parameters& params,
                             const std::string& allocator,
                             const std::vector<std::string>& command = {},
                             const Variables& variables = {});

 private:
  std::map<CaseIdentity, std::vector<CaseIdentity>> namesakes_;
};

/// For a text that belongs to no case.
[[nodiscard]] std::string masked(std::string_view text);

/// The marks in a text, each once.
[[nodiscard]] std::vector<std::string> marks_in(std::string_view text);

}  // namespace peakmark
