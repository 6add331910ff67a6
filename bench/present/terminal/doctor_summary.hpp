#pragma once

#include <vector>

#include "doctor/findings.hpp"
#include "present/terminal/terminal.hpp"

namespace peakmark {

void print_topics(const Terminal& out, const std::vector<doctor::Topic>& topics);

}  // namespace peakmark
