#include "present/terminal/site_table.hpp"

#include <algorithm>

#include "present/terminal/table.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kPlaceWidth = 28;
std::string callers_of(const BlamedLine& line, std::size_t room) {
  std::string text;
  for (std::size_t i = 1; i < line.frames.size(); ++i) {
    const Frame& frame = *line.frames[i];
    const std::string name = frame.function.empty() ? place_of(frame) : short_name(frame.function);
    const std::string longer = text + (i == 1 ? "< " : " < ") + shortened(name, kNameWidth);
    if (display_width(longer) > room) break;
    text = longer;
  }
  return text;
}

}  // namespace

void print_blamed_lines(const Terminal& out, const std::vector<BlamedLine>& lines) {
  Table table{.columns = {{}, {"", Align::right}, {"", Align::right}, {}, {}, {}}};
  std::vector<std::size_t> widths(table.columns.size() - 1);
  for (const BlamedLine& line : lines) {
    const Frame* const blame = line.frames.empty() ? nullptr : line.frames[0];
    std::string name = blame != nullptr ? short_name(blame->function) : "(no stack)";
    if (name.empty()) name = "(no name)";
    table.rows.push_back({{line.label},
                          {format_bytes(line.bytes)},
                          {line.share, Style::dim},
                          {name, Style::bold},
                          {blame != nullptr ? shortened(place_of(*blame), kPlaceWidth) : ""}});
    for (std::size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], display_width(table.rows.back()[i].text));
    }
  }
  std::size_t room = out.width();
  for (const std::size_t width : widths) room -= std::min(room, width + 2);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    table.rows[i].push_back({callers_of(lines[i], room - std::min<size_t>(room, 3)), Style::dim});
  }
  print_table(out, table);
}

}  // namespace peakmark
