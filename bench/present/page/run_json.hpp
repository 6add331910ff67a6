#pragma once

#include <string>

#include "model/results.hpp"
#include "present/page/report_json.hpp"

namespace peakmark {

/// How many cases succeeded, and the range of their peaks.
[[nodiscard]] std::string sweep_headline(const Results& results);

/// The machine, the problems, the charts and the table of cases.
void write_run_fields(JsonWriter& json, Room& room, const Results& results);

}  // namespace peakmark
