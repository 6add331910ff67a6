#pragma once

#include "runner/run_case.hpp"

namespace peakmark {

/// Runs `count` more repeats of a case that is ok, and adds them to its result. If one fails, the
/// case has failed.
void add_repeats(Case spec, int count, const RunContext& context, CaseResult& result);

}  // namespace peakmark
