#pragma once

#include "cli/command.hpp"
#include "present/page/sources.hpp"

namespace peakmark {

/// How much of the user's code a page may show.
struct SourceFlags {
  bool reads_files = false;
  bool quotes_nothing = false;

  [[nodiscard]] Flags flags() {
    return {{"--source", &reads_files, "Put the source code around each line in the page"},
            {"--no-source",
             &quotes_nothing,
             "Leave out even the text of Python lines",
             {.excludes = {"--source"}}}};
  }
  [[nodiscard]] Quoting quoting() const {
    if (quotes_nothing) return Quoting::nothing;
    return reads_files ? Quoting::files : Quoting::saved_lines;
  }
};

}  // namespace peakmark
