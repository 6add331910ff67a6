#pragma once

#include <string>
#include <vector>

#include "model/json_writer.hpp"
#include "model/results.hpp"

namespace peakmark {

struct ReportInput {
  std::string file;
  Results results;
};

/// All that the page says, for reports/peakmark to draw. Its size has a bound, and it says what
/// it leaves out. Only the renderer of the same version reads it, so it is no public format.
void write_report_json(const TextSink& sink, const std::vector<ReportInput>& inputs);

}  // namespace peakmark
