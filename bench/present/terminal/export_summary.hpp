#pragma once

#include "formats/format_table.hpp"
#include "present/terminal/terminal.hpp"

namespace peakmark {

/// What peakmark chose for the user, and what the format could not hold.
void print_export_summary(const Terminal& out, const Format& format, const Selection& selection,
                          const Choice& choice);

}  // namespace peakmark
