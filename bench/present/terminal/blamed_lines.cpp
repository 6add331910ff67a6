#include "present/terminal/blamed_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "present/terminal/table.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kPlaceWidth = 28;

std::string callers_of(const BlamedLine& line, std::size_t room) {
  std::string text = line.note;
  for (std::size_t i = 1; i < line.frames.size(); ++i) {
    const std::string name = caller_name(*line.frames[i]);
    const std::string longer = text + (text.empty() ? "< " : " < ") + shortened(name, kNameWidth);
    if (display_width(longer) > room) break;
    text = longer;
  }
  return text;
}

/// A function and its place, or for Python a place and its text.
std::pair<Cell, Cell> name_cells(const BlamedLine& line, std::size_t source_width) {
  const Frame* const blame = line.blame();
  const Cell place{blame != nullptr ? shortened(place_of(*blame), kPlaceWidth) : ""};
  if (!line.what.empty()) return {{line.what}, place};
  if (blame == nullptr || blame->source.empty()) return {{function_of(blame), Style::bold}, place};
  return {{place.text, Style::bold}, {cut_short(blame->source, source_width)}};
}

}  // namespace

void print_blamed_lines(const Terminal& out, const std::vector<BlamedLine>& lines) {
  Table table{
      .columns = {{}, {"", Align::right}, {"", Align::right}, {.may_overflow = true}, {}, {}}};
  std::vector<std::size_t> widths(table.columns.size() - 1);
  for (const BlamedLine& line : lines) {
    const auto [name, place] = name_cells(line, std::max(out.width() * 2 / 5, kPlaceWidth));
    table.rows.push_back({Cell{line.label}, Cell{format_bytes(line.bytes)},
                          Cell{line.share, Style::dim}, name, place});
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

std::size_t top_of(std::size_t count, std::size_t top) {
  return top == 0 ? count : std::min(top, count);
}

void print_left_out(const Terminal& out, std::size_t count, std::string_view noun) {
  if (count == 0) return;
  out.line(fmt::format("  and {}, which `show --top 0` lists", counted(count, noun)), Style::dim);
}

}  // namespace peakmark
