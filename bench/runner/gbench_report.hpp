#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "model/results.hpp"

namespace peakmark {

/// What Google Benchmark's JSON output says of the benchmark that ran.
struct GbenchReport {
  std::size_t runs = 0;        ///< Rows, without the means and other aggregates.
  Status status = Status::ok;  ///< Or failed, or skipped.
  std::string message;
  bool has_iterated = false;
  Counters counters;  ///< The benchmark's own, without those that are not finite.
};

/// Throws JsonError.
[[nodiscard]] GbenchReport parse_gbench_report(std::string_view text);

}  // namespace peakmark
