#include "present/terminal/comparison_table.hpp"

#include "present/terminal/table.hpp"
#include "present/wording/comparison_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxLabelWidth = 70;

Style style_of(Gate gate, Style when_passed = Style::plain) {
  if (gate == Gate::passed) return when_passed;
  return gate == Gate::failed ? Style::fault : Style::warning;
}

void print_finding(const Terminal& out, const CaseComparison& result) {
  out.line();
  out.write(result.label() + ": ", Style::bold);
  out.line(name_of(result.verdict), style_of(result.gate));
  out.lines("  ", result.reason);

  Table metrics{.columns = {{"metric"},
                            {"base", Align::right},
                            {"new", Align::right},
                            {"change", Align::right},
                            {"verdict"}}};
  for (const MetricRow& row : telling_rows(result)) {
    metrics.rows.push_back({{row.figure},
                            {row.base},
                            {row.candidate},
                            {row.change},
                            {row.verdict, style_of(row.gate, Style::dim)}});
  }
  if (!metrics.rows.empty()) print_table(out, metrics);

  Table sites{.columns = {{"at the peak", Align::right}, {"function"}, {"line"}, {"called by"}}};
  for (const SiteRow& row : site_rows(result)) {
    sites.rows.push_back(
        {{row.change}, {row.function, Style::bold}, {row.place}, {row.callers, Style::dim}});
  }
  if (sites.rows.empty()) return;
  out.line();
  print_table(out, sites);
}

void print_unchanged(const Terminal& out, const Comparison& comparison) {
  Table table{.columns = {{"unchanged"},
                          {"metric"},
                          {"base", Align::right},
                          {"new", Align::right},
                          {"change", Align::right}}};
  for (const CaseComparison& result : comparison.cases) {
    if (is_finding(result)) continue;
    const MetricComparison* const metric = leading_metric(result);
    const MetricRow row = metric != nullptr ? row_of(*metric) : MetricRow{};
    table.rows.push_back({{shortened(result.label(), kMaxLabelWidth)},
                          {row.figure, Style::dim},
                          {row.base},
                          {row.candidate},
                          {row.change}});
  }
  if (table.rows.empty()) return;
  out.line();
  print_table(out, table);
}

}  // namespace

void print_assertions(const Terminal& out, const std::vector<AssertionCheck>& checks) {
  if (checks.empty()) return;
  out.line();
  const std::vector<const AssertionCheck*> open = open_checks(checks);
  for (const AssertionCheck* check : open) {
    if (!check->subject.empty()) out.write(check->subject + ": ", Style::bold);
    out.line(check->text);
    out.line("  " + describe_check(*check), style_of(check->gate, Style::warning));
  }
  out.line("Assertions held in " + format_count(static_cast<double>(checks.size() - open.size())) +
           " of " + counted(checks.size(), "check") + ".");
}

int report_assertions(const Results& results) {
  const std::vector<AssertionCheck> checks = check_assertions(results);
  print_assertions(Terminal(stdout), checks);
  return exit_code_for(gate_of(checks));
}

void print_comparison(const Terminal& out, const Comparison& comparison) {
  out.line(headline(comparison), style_of(comparison.gate, Style::bold));
  for (const CaseComparison* result : findings(comparison)) print_finding(out, *result);
  print_unchanged(out, comparison);
  print_assertions(out, comparison.assertions);

  const std::vector<std::string> warnings = all_warnings(comparison);
  const std::vector<std::string> next_steps = advice(comparison);
  if (!warnings.empty() || !next_steps.empty()) out.line();
  for (const std::string& warning : warnings) {
    out.write("Warning: ", Style::warning);
    out.line(warning);
  }
  for (const std::string& line : next_steps) out.line(line);
}

}  // namespace peakmark
