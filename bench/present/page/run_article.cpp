#include <fmt/format.h>

#include <set>

#include "base/errors.hpp"
#include "model/results_fields.hpp"
#include "present/page/article_parts.hpp"
#include "present/page/articles.hpp"
#include "present/page/charts.hpp"
#include "present/wording/text.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

// For all the articles of this kind together.
constexpr std::size_t kMaxProfiles = 4;
constexpr std::size_t kMaxCharts = 24;
constexpr std::size_t kMaxProblems = 50;

constexpr std::size_t kTailBytes = 2000;

bool is_ok(const CaseResult* result) { return result->outcome.status == Status::ok; }

bool is_profile(const Results& results) {
  return results.cases.size() == 1 && !results.cases[0].profile.processes.empty();
}

/// Of the cases that succeeded.
std::multimap<double, const CaseResult*> peaks_of(const Cases& cases, const char* metric_name) {
  std::multimap<double, const CaseResult*> peaks;
  for (const CaseResult* result : cases) {
    if (const auto bytes = median(drawn_values(result, metric_name))) peaks.emplace(*bytes, result);
  }
  return peaks;
}

/// Empty if no case has it.
std::string describe_range(const Cases& cases, const char* metric_name) {
  const auto peaks = peaks_of(cases, metric_name);
  if (peaks.empty()) return "";
  const std::string what = capitalized(words_for({metric_name}));
  const std::string lowest = format_bytes(peaks.begin()->first);
  const std::string highest = format_bytes(peaks.rbegin()->first);
  const std::string label = case_label(*peaks.rbegin()->second);
  if (peaks.size() == 1) return fmt::format("{} is {}, in {}. ", what, highest, label);
  if (lowest == highest) return fmt::format("{} is {} throughout. ", what, highest);
  return fmt::format("{} ranges from {} to {}, and is highest in {}. ", what, lowest, highest,
                     label);
}

/// How many cases succeeded, and the range of their peaks.
std::string sweep_headline(const Cases& cases) {
  if (cases.empty()) return "No case finished.";
  const auto ok_count = std::ranges::count_if(cases, is_ok);
  const auto heap_count = std::ssize(peaks_of(cases, metric::kPeakHeap));
  std::string text = describe_range(cases, metric::kPeakFootprint);
  if (text.empty() || heap_count > 0) {
    text += describe_range(cases, heap_count > 0 ? metric::kPeakHeap : metric::kPeakRss);
  }
  const auto devices = peaks_of(cases, metric::kPeakDevice);
  if (!devices.empty() && devices.rbegin()->first > 0) {
    text += fmt::format("Device memory peaks at {}. ", format_bytes(devices.rbegin()->first));
  }
  const std::string count = fmt::format("{} of {} {} succeeded.", ok_count, cases.size(),
                                        cases.size() == 1 ? "case" : "cases");
  text = ok_count == std::ssize(cases) ? text + count : count + " " + text;
  if (text.ends_with(' ')) text.pop_back();
  if (ok_count == heap_count) return text;
  return text + fmt::format(" The heap went unmeasured in {} of them.", ok_count - heap_count);
}

void write_machine(PageWriter& page, const Results& results) {
  std::set<std::string> allocators;
  std::set<std::string> hosts;
  for (const CaseResult& result : results.cases) {
    const std::optional<Allocator>& bound = result.bound_allocator;
    if (bound)
      allocators.insert(bound->name + (bound->version.empty() ? "" : " ") + bound->version);
    hosts.insert(machine_of(results, result).hostname);
  }
  write_fields(page, results, Facts());
  page.field("allocators", std::vector(allocators.begin(), allocators.end()));
  page.field("hosts", std::vector(hosts.begin(), hosts.end()));
  page.field("libraries", library_versions(results));
}

void write_problems(PageWriter& page, const Results& results) {
  Cases cases = pointers_to(results.cases);
  std::erase_if(cases, [](const CaseResult* result) { return !has_fault(*result); });
  page.keep_first(cases, kMaxProblems, "accounts of cases that did not succeed");
  page.list_field("problems", cases, [&](const CaseResult* result) {
    const std::string_view output = result->output_tail;
    page.field("label", case_label(*result)).field("outcome", describe_outcome(*result));
    page.field("reason", result->reason);
    page.field("output", output.substr(output.size() - std::min(output.size(), kTailBytes)));
  });
  std::vector<std::string> warnings;
  for (const auto& [text, whose] : shared_warnings(results)) {
    warnings.push_back(results.cases.size() > 1 ? fmt::format("{}: {}", shortened(whose, 200), text)
                                                : text);
  }
  page.warnings_field(warnings);
}

void write_charts(PageWriter& page, const Results& results) {
  std::vector<Chart> charts = sweep_charts(results);
  page.keep_first(charts, kMaxCharts, "charts");
  page.list_field("charts", charts, [&](const Chart& chart) { write_chart(page, chart); });
  if (const std::optional<Chart> chart = plan_chart(results)) {
    page.key("plan_chart").begin_object();
    write_chart(page, *chart);
    page.end();
  }
}

void write_profiles(PageWriter& page, const Results& results, Sources sources) {
  Cases cases = pointers_to(results.cases);
  std::erase_if(cases,
                [&](const auto* one) { return !one->profile.has_stacks && !is_profile(results); });
  std::ranges::stable_sort(cases, std::greater(), rank_by_interest);
  page.keep_first(
      cases, kMaxProfiles,
      "profiles: any that failed, then the highest peaks; `report --case` picks others");
  page.list_field("profiles", cases, [&](const CaseResult* result) {
    write_profile(page, *result, cases.size(), sources);
    write_tiles(page, *result);
  });
}

/// A file that can be read can be drawn, even if a later version wrote its assertions.
std::vector<AssertionCheck> checks_of(const Results& results) {
  try {
    return check_assertions(results);
  } catch (const InputError& error) {
    return {{.text = "The saved assertions", .why_not_checked = error.what()}};
  }
}

}  // namespace

Article run_article(std::string title, const Results& results, Quoting quoting) {
  const auto write = [&results, quoting](PageWriter& page) {
    page.field("headline", sweep_headline(pointers_to(results.cases)));
    write_machine(page, results);
    write_cases(page, results);
    write_problems(page, results);
    write_charts(page, results);
    page.assertions_field(checks_of(results));
    write_profiles(page, results, Sources(quoting, results.started_at));
  };
  return {is_profile(results) ? "profile" : "sweep", std::move(title), write};
}

}  // namespace peakmark
