#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "model/json_reader.hpp"
#include "model/json_writer.hpp"
#include "model/results.hpp"

// The parts of the results file, for its reader and writer and for the views on top of it.
// Each write function adds fields to the object that is open.

namespace peakmark {

inline constexpr auto kOneLine = JsonWriter::Layout::one_line;

/// What follows the last case of a results file.
inline constexpr std::string_view kResultsEnding = "\n ]\n}\n";

inline constexpr auto kRssBreakdownFields =
    std::to_array<std::pair<std::string_view, std::int64_t RssBreakdown::*>>({
        {"rss_bytes", &RssBreakdown::rss_bytes},
        {"touched_heap_bytes", &RssBreakdown::touched_heap_bytes},
        {"inherited_heap_bytes", &RssBreakdown::inherited_heap_bytes},
        {"allocator_slack_bytes", &RssBreakdown::allocator_slack_bytes},
        {"mapped_bytes", &RssBreakdown::mapped_bytes},
        {"file_bytes", &RssBreakdown::file_bytes},
        {"stack_bytes", &RssBreakdown::stack_bytes},
        {"static_data_bytes", &RssBreakdown::static_data_bytes},
        {"probe_bytes", &RssBreakdown::probe_bytes},
        {"remainder_bytes", &RssBreakdown::remainder_bytes},
        {"untouched_heap_bytes", &RssBreakdown::untouched_heap_bytes},
    });

/// All of a results file.
void write_results_fields(JsonWriter& json, const Results& results);
/// All that a run records except its cases: `peakmark_version`, `started_at`, `interrupted`,
/// `machine`, `git` and any `shard`.
void write_run_facts(JsonWriter& json, const Results& results);
/// `machine`.
void write_machine(JsonWriter& json, const Machine& machine);
/// `status`, `exit_code` and `signal`.
void write_outcome(JsonWriter& json, const Outcome& outcome);
void write_allocator(JsonWriter& json, std::string_view key,
                     const std::optional<Allocator>& allocator);
/// `limits`.
void write_limits(JsonWriter& json, const CaseResult& result);
/// `phases`.
void write_phases(JsonWriter& json, const std::vector<Phase>& phases);
/// `devices`.
void write_devices(JsonWriter& json, const std::vector<DeviceUse>& devices);
/// All of a process except its sites and failed allocations.
void write_process_facts(JsonWriter& json, const Process& process);
/// All of a failed allocation except its stack and holders.
void write_failure_facts(JsonWriter& json, const FailedAllocation& failure);
/// `phase_spans`.
void write_phase_spans(JsonWriter& json, const Profile& profile);
/// `rss_breakdown`.
void write_rss_breakdown(JsonWriter& json, const Profile& profile);
/// `profile`.
void write_profile(JsonWriter& json, const Profile& profile);

[[nodiscard]] int read_signal(const JsonValue& name);
[[nodiscard]] Metrics read_metrics(const JsonValue& object);
[[nodiscard]] Profile read_profile(const JsonValue& object);

}  // namespace peakmark
