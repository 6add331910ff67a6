#pragma once

#include <vector>

#include "predict/prediction.hpp"
#include "present/terminal/terminal.hpp"

namespace peakmark {

/// For each, the verdict first, then the figures, the sites and the assumptions.
void print_predictions(const Terminal& out, const std::vector<Prediction>& predictions);

}  // namespace peakmark
