// The Bencher Metric Format: each benchmark's measures, with the range of their repeats.

#include "formats/format_table.hpp"
#include "formats/trackers.hpp"
#include "model/names.hpp"

namespace peakmark {

void write_bencher(const Selection& selection, const TextSink& sink) {
  JsonWriter json(sink);
  json.begin_object();
  for (const CaseResult* result : selection.runs[0].cases) {
    const std::vector<TrackedMetric> figures = tracked_metrics(*result);
    if (figures.empty()) continue;
    json.key(case_label(*result)).begin_object();
    for (const TrackedMetric& tracked : figures) {
      json.key(text_of(tracked.key)).begin_object(kOneLine);
      json.field("value", tracked.median).field("lower_value", tracked.lowest);
      json.field("upper_value", tracked.highest).end();
    }
    json.end();
  }
  json.end();
}

}  // namespace peakmark
