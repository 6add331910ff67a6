// The Bencher Metric Format: each benchmark's measures, with the range of their repeats.

#include "formats/figures.hpp"
#include "formats/format_table.hpp"
#include "model/names.hpp"

namespace peakmark {

void write_bencher(const Selection& selection, const TextSink& sink) {
  JsonWriter json(sink);
  json.begin_object();
  for (const CaseResult* result : selection.cases) {
    const std::vector<Figure> figures = tracked_figures(*result);
    if (figures.empty()) continue;
    json.key(case_label(*result)).begin_object();
    for (const Figure& figure : figures) {
      json.key(figure.name()).begin_object(kOneLine);
      json.field("value", figure.median).field("lower_value", figure.lowest);
      json.field("upper_value", figure.highest).end();
    }
    json.end();
  }
  json.end();
}

}  // namespace peakmark
