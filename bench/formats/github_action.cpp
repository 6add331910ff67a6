// github-action-benchmark's customSmallerIsBetter: a list of named values.

#include <fmt/format.h>

#include "formats/format_table.hpp"
#include "formats/trackers.hpp"
#include "model/names.hpp"

namespace peakmark {

void write_github_action(const Selection& selection, const TextSink& sink) {
  JsonWriter json(sink);
  json.begin_array();
  for (const CaseResult* result : selection.runs[0].cases) {
    for (const TrackedMetric& tracked : tracked_metrics(*result)) {
      json.begin_object(kOneLine);
      json.field("name", case_label(*result) + " " + text_of(tracked.key));
      json.field("unit", name_of(unit_of(tracked.key.metric))).field("value", tracked.median);
      json.field("range", fmt::format("± {}", (tracked.highest - tracked.lowest) / 2));
      json.field("extra", fmt::format("Repeats: {}", result->samples.size())).end();
    }
  }
  json.end();
}

}  // namespace peakmark
