#pragma once

#include <vector>

#include "analysis/assertions.hpp"
#include "present/page/report_json.hpp"

namespace peakmark {

/// `assertions`: how many were checked, and those that did not plainly hold.
void write_checks(JsonWriter& json, Room& room, const std::vector<AssertionCheck>& checks);

}  // namespace peakmark
