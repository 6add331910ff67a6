#pragma once

#include <peakmark/scenario.hpp>
#include <string>

namespace peakmark::scenario {

/// The JSON of --peakmark_describe.
[[nodiscard]] std::string describe_as_json(const Scenario& scenario);

/// The text of --help.
[[nodiscard]] std::string describe_as_help(const Scenario& scenario);

/// Its plan, or why it has none for these parameters.
[[nodiscard]] std::string plan_as_json(const Scenario& scenario);

}  // namespace peakmark::scenario
