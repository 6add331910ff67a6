#pragma once

#include <vector>

#include "suite/benchmark.hpp"

namespace peakmark {

/// Sets each case's `secrets`. It takes the whole matrix, so that a part of it gets the same marks.
void find_secrets(std::vector<Case>& cases);

/// All that a case is known to use: also those in its command, its set-up and its variables.
[[nodiscard]] Secrets all_secrets(const Case& spec);

/// Masks all but what it takes to run the case.
void mask_secrets(const std::filesystem::path& suite_file, Case& spec);

}  // namespace peakmark
