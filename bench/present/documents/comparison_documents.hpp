#pragma once

#include <string>
#include <vector>

#include "analysis/compare.hpp"
#include "model/json_writer.hpp"

// A comparison for programs, for CI systems and for pull requests.

namespace peakmark {

void write_comparison_json(const TextSink& sink, const Comparison& comparison);
/// The same, as a value in a larger document.
void write_comparison(JsonWriter& json, const Comparison& comparison);

void write_comparison_junit(const TextSink& sink, const Comparison& comparison);

/// What was compared, from which the Markdown makes the commands that reproduce it.
struct ComparedFiles {
  std::string base;
  std::string candidate;
  std::vector<std::string> tolerances;  ///< Those that were not saved with the results.
};

/// Short enough for a comment on GitHub, however many cases there are.
void write_comparison_markdown(const TextSink& sink, const Comparison& comparison,
                               const ComparedFiles& files);

}  // namespace peakmark
