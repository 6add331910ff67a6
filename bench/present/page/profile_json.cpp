#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <numeric>

#include "model/results_fields.hpp"
#include "present/page/article_parts.hpp"
#include "present/wording/growth_wording.hpp"
#include "present/wording/holder_wording.hpp"
#include "present/wording/profile_wording.hpp"
#include "present/wording/text.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

// For all the articles of this kind together.
constexpr std::size_t kMaxFlameBytes = 6'000'000;
constexpr std::size_t kMaxProcesses = 300;
constexpr std::size_t kMaxFailures = 12;
constexpr std::size_t kMaxSuspects = 12;
constexpr std::size_t kMaxSpans = 300;
constexpr std::size_t kMaxDevices = 32;

constexpr std::size_t kMaxHolders = 5;
constexpr std::size_t kMaxLinesWithoutScripts = 10;
constexpr double kLeastNotableBytes = 1 << 20;
constexpr int kContextLines = 3;
constexpr std::size_t kSiteNameWidth = 400;
constexpr std::size_t kMaxIndent = 12;

/// Its peaks or its failure, and the line that is most to blame.
std::string profile_headline(const CaseResult& result, const Metrics& metrics) {
  const Profile& profile = result.profile;
  std::string text =
      fmt::format("{} {}.", shortened(case_label(result), 100), describe_run(result, metrics));
  if (has_fault(result)) {
    if (const FailedAllocation* const failure = main_failure(profile);
        failure != nullptr && !result.out_of_memory) {
      if (const Frame* const blame = profile.stacks.blame(failure->stack)) {
        text += fmt::format(" {} asked for {}.", name_and_place(*blame),
                            format_bytes(static_cast<double>(failure->bytes)));
      }
      return text + " " + describe_failure(*failure, result.outcome);
    }
    text += fmt::format(" It {}.", describe_peaks(metrics));
  }
  // A small program's footprint is mostly its static data, and a GPU's memory is no part of it.
  const std::vector<BlamedLine> lines = peak_lines(profile);
  const std::vector<BlamedLine> holders = holder_lines(profile);
  const bool is_on_device = !lines.empty() && lines[0].label == name_of(Memory::device);
  if (!holders.empty() && holders[0].bytes >= kLeastNotableBytes && !is_on_device) {
    const BlamedLine& top = holders[0];
    return text +
           fmt::format(" The largest holder was {}, with {} of the footprint.",
                       top.frames.empty() ? '"' + top.what + '"' : name_and_place(*top.blame()),
                       top.share);
  }
  if (lines.empty() || lines[0].frames.empty()) return text;
  return text + fmt::format(" The largest holder was {}, with {} of the {} peak.",
                            name_and_place(*lines[0].blame()), lines[0].share, lines[0].label);
}

void write_rss(PageWriter& page, const Profile& profile, const RssBreakdown& rss,
               const Metrics& metrics) {
  page.key("rss").begin_object().field("sample", describe_rss_sample(profile, rss, metrics));
  page.field("bytes", rss.rss_bytes).field("untouched", describe_untouched_heap(rss));
  page.list_field("parts", rss_parts(rss), [&](const RssPart& part) {
    page.field("name", part.second).field("bytes", part.first);
  });
  page.end();
}

/// The indices of a process's ancestors, and then its own. In rising order, these make a tree.
using Lineage = std::vector<std::size_t>;

std::vector<Lineage> largest_processes(const Profile& profile, std::size_t count) {
  const std::vector<Process>& processes = profile.processes;
  const std::vector<std::size_t> parents = profile.parents();
  // A parent ranks with its largest descendant, and wins the tie, so the tree stays whole.
  std::vector<double> ranks(processes.size());
  for (std::size_t i = processes.size(); i-- > 0;) {
    const Metrics& own = processes[i].metrics;
    ranks[i] = std::max({ranks[i], value_of(own, metric::kPeakHeap).value_or(0),
                         value_of(own, metric::kPeakRss).value_or(0)});
    ranks[parents[i]] = std::max(ranks[parents[i]], ranks[i]);
  }
  std::vector<std::size_t> shown(processes.size());
  std::iota(shown.begin(), shown.end(), 0);
  keep_highest(shown, count, [&](std::size_t index) { return ranks[index]; });
  std::vector<Lineage> lineages;
  for (const std::size_t index : shown) {
    Lineage& lineage = lineages.emplace_back(1, index);
    while (parents[lineage[0]] != lineage[0]) lineage.insert(lineage.begin(), parents[lineage[0]]);
  }
  std::ranges::sort(lineages);
  return lineages;
}

Table process_table(const Profile& profile, std::size_t count) {
  const std::vector<Process>& processes = profile.processes;
  const std::vector<Lineage> lineages = largest_processes(profile, count);
  std::vector<Metrics> rows;
  rows.reserve(lineages.size());
  for (const Lineage& lineage : lineages) rows.push_back(processes[lineage.back()].metrics);
  const std::vector<Metric> columns = columns_for(rows);
  Table table{{{"command"}}};
  for (const Metric& metric : columns) table.columns.push_back({metric.label, Align::right});
  table.columns.insert(table.columns.end(), {{"pid", Align::right}, {"started", Align::right}});
  for (const Lineage& lineage : lineages) {
    const Process& process = processes[lineage.back()];
    std::string command = shortened(command_of(process), 120);
    for (std::size_t depth = 1; depth < std::min(lineage.size(), kMaxIndent); ++depth) {
      command.insert(0, depth == 1 ? "\u2003└ " : "\u2003");
    }
    auto& row =
        table.rows.emplace_back(1, Cell{command, Style::plain, {}, process.unmeasured_reason});
    for (const Metric& metric : columns) {
      const std::optional<double> value = value_of(process.metrics, metric.name);
      row.push_back(
          value ? metric_cell(metric.name, value)
                : Cell{process.metrics.contains(metric.name) ? "not measured" : "", Style::dim});
    }
    row.insert(row.end(),
               {Cell{std::to_string(process.pid)}, Cell{format_seconds(process.start_seconds)}});
  }
  return table;
}

}  // namespace

void write_lines(PageWriter& page, const char* key, const std::vector<BlamedLine>& lines,
                 Sources& sources) {
  page.list_field(key, lines, [&](const BlamedLine& line) {
    page.field("what", line.what).field("note", line.note);
    page.field("label", line.label).field("bytes", line.bytes).field("share", line.share);
    page.list_field("frames", line.frames, [&](const Frame* frame) {
      page.field("name", function_of(frame)).field("place", place_of(*frame));
      page.field("as_caller", caller_name(*frame));
    });
    const Frame blame = line.frames.empty() ? Frame() : *line.blame();
    const std::optional<std::string> source = sources.line_of(blame);
    page.field("function", shortened(blame.function, kSiteNameWidth));
    page.field("file", shortened(blame.file.empty() ? blame.module : blame.file, kSiteNameWidth));
    page.field("line", blame.line).field("source", source);
    page.field("could_be_quoted", sources.quoting() == Quoting::saved_lines && blame.line > 0);
    page.field("has_changed", sources.has_changed(blame.file)).key("context").begin_array();
    for (int offset = -kContextLines; source && offset <= kContextLines; ++offset) {
      const std::optional<std::string> text = sources.line(blame.file, blame.line + offset);
      if (text) page.begin_array().value(blame.line + offset).value(*text).end();
    }
    page.end();
  });
}

void write_profile(PageWriter& page, const CaseResult& result, std::size_t count,
                   Sources& sources) {
  const Profile& profile = result.profile;
  const Metrics metrics = summarize(result).metrics;
  const auto take = [&](std::size_t most, std::size_t total, const char* what, const char* kept) {
    const std::string whose = count > 1 ? " of " + case_label(result) : "";
    return page.take(most / count, total, fmt::format("{}{}: {}", what, whose, kept));
  };
  page.field("label", case_label(result)).field("headline", profile_headline(result, metrics));
  page.field("has_stacks", profile.has_stacks)
      .field("totals", describe_totals(metrics, result.outcome));
  const bool is_typed = result.kind == CaseKind::command;
  page.field("command", is_typed ? fmt::format("{}", fmt::join(result.command, " ")) : "");

  std::vector<const FailedAllocation*> failures = failures_of(profile);
  failures.resize(take(kMaxFailures, failures.size(), "failed allocations", "the latest"));
  page.list_field("failures", failures, [&](const FailedAllocation* failure) {
    write_fields(page.field("memory", name_of(failure->memory)), *failure, Facts());
    const bool has_verdict = failure == failures[0] || has_survived(result.outcome);
    page.field("verdict", has_verdict ? describe_failure(*failure, result.outcome) : "");
    if (profile.has_stacks)
      write_lines(page, "lines", failure_lines(profile.stacks, *failure, kMaxHolders), sources);
  });
  std::vector<GrowingSite> suspects = growing_sites(result);
  suspects.resize(take(kMaxSuspects, suspects.size(), "leak suspects", "the likeliest"));
  write_lines(page, "suspects", growth_lines(profile.stacks, suspects), sources);
  write_timeline(
      page, result, metrics,
      take(kMaxSpans, profile.phase_spans.size(), "phases on the timeline", "the longest"));
  write_flame_graph(page, result, sources, page.share_of(kMaxFlameBytes / count));

  std::vector<BlamedLine> holders =
      profile.holders.empty() ? peak_lines(profile) : holder_lines(profile);
  holders.resize(std::min(holders.size(), kMaxLinesWithoutScripts));
  write_lines(page, "holders", holders, sources);
  page.field("advice", advice_on_holders(result));
  if (profile.rss_breakdown) write_rss(page, profile, *profile.rss_breakdown, metrics);

  std::vector<std::string> devices = describe_devices(profile);
  devices.resize(take(kMaxDevices, devices.size(), "devices", "the largest"));
  page.field("devices", devices).field("process_count", profile.process_count());
  page.field("process_summary", describe_processes(profile, metrics));
  const std::size_t shown =
      take(kMaxProcesses, profile.process_count(), "processes", "the largest, and their parents");
  page.table_field("processes", process_table(profile, shown));
}

}  // namespace peakmark
