// Folded stacks: a line of "outermost;innermost FIGURE" for each chain of function names.

#include <algorithm>

#include "formats/format_table.hpp"
#include "formats/frames.hpp"
#include "model/utf8.hpp"

namespace peakmark {
namespace {

/// The format has no way to escape anything.
std::string folded_name(const Frame& frame) {
  std::string name = printable(frame_name(frame));
  std::ranges::replace(name, ';', ':');
  // Readers take a number after a space for a figure of their differential format.
  const std::size_t before_number = name.find_last_not_of("0123456789.");
  if (before_number != std::string::npos && name[before_number] == ' ') name[before_number] = '_';
  return name;
}

}  // namespace

void write_folded(const Selection& selection, const TextSink& sink) {
  KeyedFrames names(selection.stacks, folded_name);
  std::map<std::vector<std::size_t>, std::uint64_t> totals;
  for (const Site& site : selection.sites) {
    const auto amount = static_cast<std::uint64_t>(amount_of(site, selection.measure));
    if (amount > 0) totals[names.of_stack(site.stack)] += amount;
  }
  for (const auto& [chain, total] : totals) {
    std::string line;
    for (const std::size_t name : chain) line += names.keys[name] + ';';
    line.back() = ' ';
    sink(line + std::to_string(total) + '\n');
  }
}

}  // namespace peakmark
