// speedscope's own JSON: a sampled profile for each measure, in which a sample is a site.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats/format_table.hpp"
#include "formats/frame_name.hpp"
#include "formats/numbering.hpp"
#include "model/names.hpp"

namespace peakmark {
namespace {

constexpr std::array<std::string_view, names_of(Measure()).size()> kTitles = {
    "bytes at the peak", "leaked bytes", "allocations", "allocated bytes"};

/// Frames by function and file. speedscope would draw each line as a function of its own.
class Functions {
 public:
  explicit Functions(const StackTable& table) : table_(table), numbers_(table.frames.size()) {}

  /// Outermost first.
  std::vector<std::size_t> of_stack(StackId stack) {
    if (stack == kNoStack) return {functions_.number_of({std::string(kNoStackName), ""})};
    std::vector<std::size_t> sample;
    for (; stack != kNoStack; stack = table_.nodes[stack].caller) {
      const std::uint32_t index = table_.nodes[stack].frame;
      const Frame& frame = table_.frames[index];
      if (!numbers_[index]) numbers_[index] = functions_.number_of({frame_name(frame), frame.file});
      sample.push_back(*numbers_[index]);
    }
    std::ranges::reverse(sample);
    return sample;
  }

  void write(JsonWriter& json) const {
    json.begin_array();
    for (std::size_t number = 0; number < functions_.size(); ++number) {
      const auto& [name, file] = functions_[number];
      json.begin_object(kOneLine).field("name", name);
      if (!file.empty()) json.field("file", file);
      json.end();
    }
    json.end();
  }

 private:
  const StackTable& table_;
  std::vector<std::optional<std::size_t>> numbers_;
  Numbering<std::pair<std::string, std::string>> functions_;
};

void write_measure(JsonWriter& json, const Selection& selection, std::size_t index,
                   Functions& functions) {
  const auto measure = static_cast<Measure>(index);
  json.begin_object().field("type", "sampled");
  json.field("name", fmt::format("{}: {}", name_of(selection.memory), kTitles[index]));
  json.field("unit", measure == Measure::allocations ? "none" : "bytes");
  std::vector<std::int64_t> weights;
  double total = 0;
  json.key("samples").begin_array(kOneLine);
  for (const Site* site : selection.sites) {
    const std::int64_t weight = figure_of(*site, measure);
    if (weight == 0) continue;
    json.value(functions.of_stack(site->stack));
    weights.push_back(weight);
    total += static_cast<double>(weight);
  }
  json.end().field("weights", weights).field("startValue", 0).field("endValue", total).end();
}

}  // namespace

void write_speedscope(const Selection& selection, const TextSink& sink) {
  const CaseResult& result = selection.only_case();
  Functions functions(result.profile.stacks);
  JsonWriter json(sink);
  // speedscope knows its own files by this address.
  json.begin_object().field("$schema", "https://www.speedscope.app/file-format-schema.json");
  json.field("exporter", "peakmark").field("name", case_label(result));
  json.field("activeProfileIndex", static_cast<int>(selection.measure));
  json.key("profiles").begin_array();
  for (std::size_t index = 0; index < kTitles.size(); ++index) {
    write_measure(json, selection, index, functions);
  }
  json.end().key("shared").begin_object().key("frames");
  functions.write(json);
  json.end().end();
}

}  // namespace peakmark
