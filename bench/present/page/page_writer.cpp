#include "present/page/page_writer.hpp"

#include <fmt/format.h>

#include "present/wording/comparison_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {

std::size_t PageWriter::share_of(std::size_t most) const {
  return std::max<std::size_t>(1, most / articles_of_kind);
}

std::size_t PageWriter::take(std::size_t most, std::size_t total, std::string_view what) {
  if (total <= share_of(most)) return total;
  left_out.push_back(fmt::format("Shows {} of {} {}.", share_of(most), total, what));
  return share_of(most);
}

void PageWriter::cells_field(std::string_view name, const std::vector<Cell>& cells) {
  list_field(name, cells, [&](const Cell& cell) {
    field("text", cell.text).field("style", name_of(cell.style));
    field("value", cell.value).field("note", cell.note);
  });
}

void PageWriter::table_field(std::string_view name, const Table& table) {
  key(name).begin_object().list_field("columns", table.columns, [&](const Column& column) {
    field("title", capitalized(column.title)).field("is_text", column.align == Align::left);
  });
  list_field("rows", table.rows, [&](const auto& row) { cells_field("cells", row); }).end();
}

void PageWriter::assertions_field(const std::vector<AssertionCheck>& checks) {
  std::vector<const AssertionCheck*> open = open_checks(checks);
  key("assertions").begin_object().field("count", checks.size());
  field("held", checks.size() - open.size());
  keep_first(open, 200, "assertions that did not hold");
  list_field("open", open, [&](const AssertionCheck* check) {
    field("subject", check->subject).field("text", check->text);
    field("result", describe_check(*check)).field("gate", name_of(check->gate));
  });
  end();
}

void PageWriter::warnings_field(std::vector<std::string> warnings) {
  keep_first(warnings, 50, "warnings");
  field("warnings", warnings);
}

Cell repeats_cell(std::string_view metric_name, const std::vector<double>& values) {
  if (values.empty()) return {"not measured", Style::dim};
  Cell cell = metric_cell(metric_name, median(values));
  const std::string low = format_metric(metric_name, std::ranges::min(values));
  const std::string high = format_metric(metric_name, std::ranges::max(values));
  if (low != high) cell.note = low + " to " + high;
  return cell;
}

}  // namespace peakmark
