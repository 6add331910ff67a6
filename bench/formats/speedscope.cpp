// speedscope's own JSON: a sampled profile for each measure, in which a sample is a site.

#include <fmt/format.h>

#include "formats/format_table.hpp"
#include "formats/frames.hpp"
#include "model/names.hpp"

namespace peakmark {

void write_speedscope(const Selection& selection, const TextSink& sink) {
  constexpr std::array kTitles = {"bytes at the peak", "leaked bytes", "allocations",
                                  "allocated bytes"};
  // speedscope would draw each line as a function of its own.
  KeyedFrames functions(
      selection.stacks,
      +[](const Frame& frame) { return std::pair(frame_name(frame), frame.file); });
  JsonWriter json(sink);
  // speedscope knows its own files by this address.
  json.begin_object().field("$schema", "https://www.speedscope.app/file-format-schema.json");
  json.field("exporter", "peakmark").field("name", case_label(selection.only_case()));
  json.field("activeProfileIndex", static_cast<int>(selection.measure));
  json.list_field("profiles", kMeasures, [&](Measure measure) {
    const char* const title = kTitles.at(static_cast<std::size_t>(measure));
    json.field("type", "sampled")
        .field("name", fmt::format("{}: {}", name_of(selection.memory), title));
    json.field("unit", measure == Measure::allocations ? "none" : "bytes");
    std::vector<std::int64_t> weights;
    double total = 0;
    json.key("samples").begin_array();
    for (const Site& site : selection.sites) {
      if (amount_of(site, measure) == 0) continue;
      json.value(functions.of_stack(site.stack));
      total += static_cast<double>(weights.emplace_back(amount_of(site, measure)));
    }
    json.end().field("weights", weights).field("startValue", 0).field("endValue", total);
  });
  json.key("shared").begin_object().list_field("frames", functions.keys, [&](const auto& function) {
    json.field("name", function.first);
    if (!function.second.empty()) json.field("file", function.second);
  });
  json.end().end();
}

}  // namespace peakmark
