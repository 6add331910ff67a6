#pragma once

#include "model/json_writer.hpp"
#include "model/results.hpp"

namespace peakmark {

/// Bars of planned and measured device memory, for the cases that have the counter
/// planned_device_bytes. Null if none does.
void write_plan_chart(JsonWriter& json, const Results& results);

}  // namespace peakmark
