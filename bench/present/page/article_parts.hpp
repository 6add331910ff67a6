#pragma once

#include "history/series.hpp"
#include "present/page/page_writer.hpp"
#include "present/page/sources.hpp"
#include "present/wording/site_wording.hpp"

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

/// A list of lines, with their callers and their source.
void write_lines(PageWriter& page, const char* key, const std::vector<BlamedLine>& lines,
                 Sources& sources);

/// `timeline`: the totals over time, the longest phases, the limits and any kill.
void write_timeline(PageWriter& page, const CaseResult& result, const Metrics& metrics,
                    std::size_t span_count);

/// `flame`, with every view and the sites over time, and the `lines` that it speaks of, in at most
/// about `max_bytes`. Nothing if there is no site.
void write_flame_graph(PageWriter& page, const CaseResult& result, Sources& sources,
                       std::size_t max_bytes);

/// `flame`, with a view for each kind of memory that both sides measured.
void write_differential_flame_graph(PageWriter& page, const Profile& base, const Profile& candidate,
                                    std::size_t max_bytes);

/// `nights`, from the `first` on. Some have their comparison with the night before.
void write_nights(PageWriter& page, const Track& track, const std::vector<Series>& series,
                  const SeriesChoice& choice, std::size_t first);

}  // namespace peakmark
