// JUnit XML: a test for each case and each assertion. What is undecided is a skipped test.

#include <fmt/format.h>

#include <algorithm>

#include "model/utf8.hpp"
#include "present/documents/comparison_documents.hpp"
#include "present/wording/comparison_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

struct Test {
  std::string group;
  std::string name;
  bool has_failed = false;
  bool is_skipped = false;
  std::string message;
  std::vector<std::string> details;
};

/// XML cannot hold control characters at all, nor U+FFFE and U+FFFF.
std::string escaped(std::string_view text) {
  const std::string plain = printable(text);
  std::string result;
  for (std::string_view rest = plain; !rest.empty();) {
    const auto [code, bytes, stray_byte] = take_character(rest);
    switch (code) {
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '&': result += "&amp;"; break;
      case '"': result += "&quot;"; break;
      case 0xFFFE:
      case 0xFFFF: result += kReplacementText; break;
      default: result += bytes;
    }
  }
  return result;
}

Test test_of(const CaseComparison& result) {
  const bool has_failed = result.gate == Gate::failed;
  const bool is_unjudged = result.verdict == Verdict::inconclusive ||
                           result.verdict == Verdict::missing ||
                           (result.verdict == Verdict::unchanged && !result.reason.empty());
  Test test{"peakmark." + result.name, result.label(), has_failed, is_unjudged && !has_failed,
            result.reason};
  if (!result.reason.empty()) test.details.push_back(result.reason);
  for (const MetricComparison& metric : telling_metrics(result)) {
    const std::string change = change_cell(metric).text;
    test.details.push_back(fmt::format("{}: {} to {}, {}{}{}", text_of(metric.key),
                                       format_metric(metric.key.metric, metric.base),
                                       format_metric(metric.key.metric, metric.candidate), change,
                                       change.empty() ? "" : ", ", describe_verdict(metric)));
    if (test.message.empty() && metric.gate == result.gate) test.message = test.details.back();
  }
  for (const std::vector<Cell>& row : site_change_table(result).rows) {
    test.details.push_back(fmt::format("{} in {} {}{}{}", row[0].text, row[1].text, row[2].text,
                                       row[3].text.empty() ? "" : " < ", row[3].text));
  }
  return test;
}

Test test_of(const AssertionCheck& check) {
  const bool is_open = check.gate == Gate::undecided || !check.why_not_checked.empty();
  return {"peakmark.assertions",      check.subject + ": " + check.text,
          check.gate == Gate::failed, is_open,
          describe_check(check),      {describe_check(check)}};
}

std::string as_lines(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += escaped(line) + "\n";
  return text;
}

void write_test(const TextSink& sink, const Test& test) {
  sink(fmt::format("    <testcase classname=\"{}\" name=\"{}\">\n", escaped(test.group),
                   escaped(test.name)));
  if (test.has_failed) {
    sink(fmt::format("      <failure message=\"{}\">{}</failure>\n", escaped(test.message),
                     as_lines(test.details)));
  } else {
    if (test.is_skipped)
      sink(fmt::format("      <skipped message=\"{}\"/>\n", escaped(test.message)));
    sink(fmt::format("      <system-out>{}</system-out>\n", as_lines(test.details)));
  }
  sink("    </testcase>\n");
}

}  // namespace

void write_comparison_junit(const TextSink& sink, const Comparison& comparison) {
  std::vector<Test> tests;
  if (!comparison.is_comparable) {
    tests.push_back(
        {"peakmark", "comparable", true, false, headline(comparison), advice(comparison)});
  }
  for (const CaseComparison& result : comparison.cases) tests.push_back(test_of(result));
  for (const AssertionCheck& check : comparison.assertions) tests.push_back(test_of(check));

  sink("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
  sink(fmt::format(
      "  <testsuite name=\"peakmark\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\">\n",
      tests.size(), std::ranges::count(tests, true, &Test::has_failed),
      std::ranges::count(tests, true, &Test::is_skipped)));
  for (const Test& test : tests) write_test(sink, test);
  sink(fmt::format("    <system-err>{}</system-err>\n", as_lines(all_warnings(comparison))));
  sink("  </testsuite>\n</testsuites>\n");
}

}  // namespace peakmark
