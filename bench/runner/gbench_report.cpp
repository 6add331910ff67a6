#include "runner/gbench_report.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "model/json_reader.hpp"
#include "model/utf8.hpp"

namespace peakmark {
namespace {

constexpr auto kLibraryFields = std::to_array<std::string_view>(
    {"family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads",
     "iterations", "real_time", "cpu_time", "allocs_per_iter", "max_bytes_used",
     "total_allocated_bytes", "net_heap_growth"});

/// Google Benchmark writes NaN, Infinity and the raw bytes of names, none of which is JSON.
std::string as_strict_json(std::string_view text) {
  std::istringstream lines(valid_utf8(text));
  std::string strict;
  for (std::string line; std::getline(lines, line);) {
    std::ranges::replace_if(
        line, [](unsigned char c) { return c < ' '; }, ' ');
    const std::size_t value = line.rfind("\": ");
    if (value != std::string::npos) {
      const std::size_t length = line.size() - value - 3 - (line.ends_with(',') ? 1 : 0);
      const std::string word = line.substr(value + 3, length);
      if (word == "NaN" || word == "-NaN" || word == "Infinity" || word == "-Infinity") {
        line.replace(value + 3, length, "null");
      }
    }
    strict += line + '\n';
  }
  return strict;
}

void read_row(const JsonValue& row, GbenchReport& report) {
  const auto is_set = [&](std::string_view key) {
    const std::optional<JsonValue> flag = row.find(key);
    return flag && !flag->is_number() && flag->boolean();
  };
  if (is_set("error_occurred")) {
    report.status = Status::failed;
    report.message = row["error_message"].text();
  } else if (is_set("skipped") && report.status == Status::ok) {
    report.status = Status::skipped;
    report.message = row["skip_message"].text();
  }
  for (const auto& [name, value] : row.members()) {
    report.has_iterated |= name == "iterations" && value.is_number() && value.number() > 0;
    if (value.is_number() && std::ranges::count(kLibraryFields, name) == 0) {
      report.counters.try_emplace(name, value.number());
    }
  }
}

}  // namespace

GbenchReport parse_gbench_report(std::string_view text) {
  const JsonDocument document(as_strict_json(text));
  GbenchReport report;
  for (const JsonValue& row : document.root()["benchmarks"].items()) {
    if (!row.find("aggregate_name")) {
      ++report.runs;
      read_row(row, report);
    } else if (report.runs == 0 && row["aggregate_name"].text() == "mean") {
      // A benchmark that reports only aggregates.
      report.runs = row["repetitions"].unsigned_integer();
      read_row(row, report);
    }
  }
  return report;
}

}  // namespace peakmark
