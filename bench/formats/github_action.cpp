// github-action-benchmark's customSmallerIsBetter: a list of named values.

#include <fmt/core.h>

#include "formats/figures.hpp"
#include "formats/format_table.hpp"
#include "model/names.hpp"

namespace peakmark {

void write_github_action(const Selection& selection, const TextSink& sink) {
  JsonWriter json(sink);
  json.begin_array();
  for (const CaseResult* result : selection.cases) {
    for (const Figure& figure : tracked_figures(*result)) {
      json.begin_object(kOneLine);
      json.field("name", case_label(*result) + " " + figure.name());
      json.field("unit", unit_label(figure.metric)).field("value", figure.median);
      json.field("range", "± " + plain_number((figure.highest - figure.lowest) / 2));
      json.field("extra", fmt::format("Repeats: {}", result->samples.size())).end();
    }
  }
  json.end();
}

}  // namespace peakmark
