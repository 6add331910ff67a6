#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "suite/benchmark.hpp"

namespace peakmark {

/// What a scenario says that a case would need: docs/scenario-internals.md.
struct ScenarioPlan {
  struct Step {
    std::string name;
    std::vector<std::int64_t> bytes;  ///< For each of the parts.
    std::int64_t total = 0;
  };

  std::string name;
  Parameters params;
  std::optional<std::string> skipped;  ///< If so, the rest is empty.
  std::string device;
  std::vector<std::string> parts;
  std::vector<Step> steps;
  std::int64_t budget_bytes = 0;
  std::string obstacle;

  [[nodiscard]] const Step& peak() const {
    return *std::ranges::max_element(steps, {}, &Step::total);
  }
  [[nodiscard]] bool is_over_budget() const {
    return budget_bytes != 0 && peak().total > budget_bytes;
  }
};

/// Runs none of the case's work. Throws InputError.
[[nodiscard]] ScenarioPlan ask_for_plan(const Case& spec);

}  // namespace peakmark
