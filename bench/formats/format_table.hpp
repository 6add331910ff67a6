#pragma once

#include <span>
#include <string_view>

#include "formats/selection.hpp"
#include "model/json_writer.hpp"

// A format is a file that defines its writer, and a row in format_table.cpp.

namespace peakmark {

using FormatWriter = void(const Selection& selection, const TextSink& sink);
/// What the export leaves out, or its reader will get wrong.
using FormatCaveats = std::vector<std::string>(const Selection& selection);

struct Format {
  std::string_view name;
  Scope scope;
  bool takes_measure;
  FormatWriter* write;
  std::string_view advice;  ///< What to say once it is written.
  FormatCaveats* caveats = nullptr;
};

[[nodiscard]] std::span<const Format> all_formats();

FormatWriter write_bencher;
FormatWriter write_csv;
FormatWriter write_folded;
FormatWriter write_gbench;
FormatWriter write_github_action;
FormatWriter write_heaptrack;
FormatWriter write_massif;
FormatWriter write_otava;
FormatWriter write_perfetto;
FormatWriter write_pprof;
FormatWriter write_speedscope;

FormatCaveats otava_caveats;
FormatCaveats tracker_caveats;

}  // namespace peakmark
