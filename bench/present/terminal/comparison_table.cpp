#include "present/terminal/comparison_table.hpp"

#include "present/terminal/table.hpp"
#include "present/wording/comparison_wording.hpp"
#include "present/wording/rename_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {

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
  const BriefFindings found = brief_findings(
      comparison, [](std::string_view name) { return "'" + shortened(name, 100) + "'"; });
  if (!found.renames.empty()) out.line();
  for (const std::string& line : found.renames) out.line(line);
  for (const CaseComparison* result : found.cases) {
    out.line();
    out.write(result->label() + ": ", Style::bold);
    out.line(name_of(result->verdict), style_of(result->gate));
    out.lines("  ", result->reason);
    print_table(out, metric_table(*result));
    print_apart(out, site_change_table(*result));
  }
  print_apart(out, unchanged_table(comparison, "unchanged"));
  print_assertions(out, comparison.assertions);

  const std::vector<std::string> warnings = all_warnings(comparison);
  const std::vector<std::string> next_steps = advice(comparison);
  if (!warnings.empty() || !next_steps.empty()) out.line();
  for (const std::string& warning : warnings) out.warn(warning);
  for (const std::string& line : next_steps) out.line(line);
}

}  // namespace peakmark
