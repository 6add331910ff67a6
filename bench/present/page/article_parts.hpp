#pragma once

#include "present/page/page_writer.hpp"
#include "present/page/sources.hpp"

// The larger parts of articles. Each adds its fields to the object that is open.

namespace peakmark {

/// The metrics that say something about one of the rows.
[[nodiscard]] std::vector<Metric> columns_for(const std::vector<Metrics>& rows);

/// The table of cases, with their phases and counters.
void write_cases(PageWriter& page, const Results& results);

/// A profile's figures, for the top of its page.
void write_tiles(PageWriter& page, const CaseResult& result);

/// One case's detail. It is one of `count` that share the limits.
void write_profile(PageWriter& page, const CaseResult& result, std::size_t count, Sources& sources);

/// `flame`, for flame.js, in at most about `max_bytes`: a view for each kind of memory at its peak,
/// and for the heap's leaks, counts and turnover. Nothing if all are empty.
void write_flame_graph(JsonWriter& json, const CaseResult& result, Sources& sources,
                       std::size_t max_bytes);

/// The same, with a view for each kind of memory that both sides measured.
void write_differential_flame_graph(JsonWriter& json, const Profile& base, const Profile& candidate,
                                    std::size_t max_bytes);

}  // namespace peakmark
