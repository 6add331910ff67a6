#pragma once

#include "history/bisect.hpp"
#include "history/series.hpp"
#include "model/json_writer.hpp"

namespace peakmark {

/// What `peakmark history --json` prints. `series` has an item for each track.
void write_history_json(const TextSink& sink, const History& history,
                        const std::vector<std::vector<Series>>& series);

void write_bisect_json(const TextSink& sink, const BisectResult& result);

}  // namespace peakmark
