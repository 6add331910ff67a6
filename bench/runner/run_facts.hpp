#pragma once

#include "model/results.hpp"

namespace peakmark {

/// Results with no cases yet: the time, this machine, and the current folder's git commit.
/// If the folder is in a checkout that git will not or cannot read, `git_fault` gets git's reason.
[[nodiscard]] Results start_results(std::string* git_fault = nullptr);

}  // namespace peakmark
