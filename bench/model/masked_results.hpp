#pragma once

#include <string>
#include <vector>

#include "model/secrets.hpp"

namespace peakmark {

/// A process's program and, for an interpreter, its script: all that identifies it.
[[nodiscard]] std::vector<std::string> program_and_script(const std::vector<std::string>& command);

/// Masks all the texts of a case, and cuts its children's command lines short. `identity` has the
/// secrets in its name and parameters, and `variables` are those that its suite set.
void mask_secrets(const Secrets& identity, const Variables& variables, CaseResult& result);

/// For cases that came from a file.
void mask_secrets(std::vector<CaseResult>& cases);

}  // namespace peakmark
