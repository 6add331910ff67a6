#pragma once

#include <cstddef>
#include <cstdint>
#include <future>
#include <optional>
#include <string>

#include "model/results.hpp"
#include "present/terminal/terminal.hpp"

namespace peakmark {

/// A running job in at most `rows` lines: its footprint against its limit, a chart of that, and the
/// lines that hold most, with their growth.
void print_live_summary(const Terminal& out, const CaseResult& result, std::size_t rows);

/// For a log: a line now and then, ever more rarely, so that a week's job does not flood it.
class FootprintLog {
 public:
  FootprintLog(Terminal out, const CaseResult& at_start, double first_seconds,
               double longest_gap_seconds);

  /// It never waits for a reader, since the caller also enforces the job's limits.
  void note(double seconds, std::int64_t bytes, std::int64_t peak_bytes);

 private:
  Terminal out_;
  std::string name_;
  std::optional<std::int64_t> limit_bytes_;
  double next_seconds_;
  double longest_gap_seconds_;
  std::future<void> writing_;
};

}  // namespace peakmark
