#pragma once

#include "present/terminal/terminal.hpp"
#include "suite/scenarios.hpp"

namespace peakmark {

void print_scenario(const Terminal& out, const Scenario& scenario);

/// The built-in scenarios and suites, and the allocators that are installed.
void print_catalogue(const Terminal& out);

}  // namespace peakmark
