#include "present/terminal/chosen_sites.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "present/terminal/blamed_lines.hpp"
#include "present/terminal/table.hpp"
#include "present/wording/chosen_wording.hpp"
#include "present/wording/growth_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kChosenLines = 10;
constexpr std::size_t kLinesInGroup = 3;
constexpr std::size_t kShownGroups = 8;

void print_top_lines(const Terminal& out, std::vector<BlamedLine> lines, std::size_t top) {
  const std::size_t count = lines.size();
  lines.resize(top_of(count, top));
  print_blamed_lines(out, lines);
  print_left_out(out, count - lines.size(), "smaller line");
}

/// The gains, and then the losses. With a span of time, each has its rate.
void print_site_lines(const Terminal& out, const Profile& profile,
                      const std::vector<ChosenSite>& sites, double span_seconds, std::size_t top) {
  std::vector<BlamedLine> gains;
  std::vector<BlamedLine> losses;
  for (BlamedLine& line : chosen_lines(profile.stacks, sites)) {
    if (span_seconds > 0) line.share = format_rate(line.bytes / span_seconds);
    (line.bytes > 0 ? gains : losses).push_back(std::move(line));
  }
  print_top_lines(out, gains, top);
  if (losses.empty()) return;
  std::ranges::reverse(losses);
  for (BlamedLine& line : losses) line.bytes = -line.bytes;
  out.line("  Given back:", Style::dim);
  print_top_lines(out, losses, top);
}

}  // namespace

void print_chosen_sites(const Terminal& out, const CaseResult& result, const SiteChoice& choice,
                        std::optional<std::size_t> top) {
  const Profile& profile = result.profile;
  const std::vector<ChosenSite> sites = chosen_sites(profile, choice);
  const bool is_change = choice.from_seconds.has_value();
  const std::string name = shortened(case_label(result), 60);
  const std::string amounts = describe_amounts(sites, is_change);
  const double at = choice.at_seconds ? recorded_seconds(profile, *choice.at_seconds) : 0;
  const double from = is_change ? recorded_seconds(profile, *choice.from_seconds) : at;
  if (is_change) {
    out.line(fmt::format("From {} to {}, {} changed by {}", format_seconds(from),
                         format_seconds(at), name, amounts),
             Style::bold);
  } else if (choice.at_seconds) {
    out.line(fmt::format("At {}, {} held {}", format_seconds(at), name, amounts), Style::bold);
  } else if (choice.split == Split::process) {
    out.line(fmt::format("Each process of {} at its own peak", name), Style::bold);
  } else {
    out.line(fmt::format("{} peaked at {}", name, amounts), Style::bold);
  }

  if (choice.split) {
    const std::vector<SiteGroup> groups = split_sites(profile, sites, *choice.split);
    const std::size_t shown = top_of(groups.size(), top.value_or(kShownGroups));
    for (const SiteGroup& group : std::span(groups).first(shown)) {
      out.line();
      out.line(group.title + ": " + describe_amounts(group.sites, is_change));
      print_site_lines(out, profile, group.sites, at - from, top.value_or(kLinesInGroup));
    }
    std::size_t left_out = groups.size() - shown;
    const auto is_joined = [](const SiteGroup& group) { return group.sites[0].pid == 0; };
    if (choice.split == Split::process && !choice.at_seconds &&
        std::ranges::any_of(std::span(groups).subspan(shown), is_joined)) {
      left_out += profile.process_count() - profile.processes.size();
    }
    print_left_out(out, left_out, fmt::format("smaller {}", name_of(*choice.split)));
  } else if (!sites.empty()) {
    out.line();
    print_site_lines(out, profile, sites, at - from, top.value_or(kChosenLines));
  }
  if (choice.at_seconds) print_growing_sites(out, result, choice, top.value_or(kLinesInGroup));
}

void print_latest_sites(const Terminal& out, const Profile& profile, std::size_t top) {
  if (profile.timelapse.empty()) return;
  const std::vector<ChosenSite> sites = chosen_sites(profile, {.at_seconds = kLatestSeconds});
  out.line();
  out.line(fmt::format("Now it holds {}:", describe_amounts(sites, false)));
  print_site_lines(out, profile, sites, 0, top);
}

void print_growing_sites(const Terminal& out, const CaseResult& result, const SiteChoice& choice,
                         std::size_t top) {
  const std::vector<GrowingSite> suspects = growing_sites(result, choice);
  if (suspects.empty()) return;
  out.line();
  std::vector<BlamedLine> lines = growth_lines(result.profile.stacks, suspects);
  // A row has no room for it.
  const std::string time = lines[0].note;
  for (BlamedLine& line : lines) line.note.clear();
  out.line(
      fmt::format("Still growing, as a leak would{}:", time.empty() ? "" : ". The first " + time),
      Style::warning);
  print_top_lines(out, lines, top);
}

void print_temporaries(const Terminal& out, const Profile& profile, std::size_t top) {
  std::vector<Holder> counts;
  for (const Process& process : profile.processes) {
    for (const Site& site : process.sites) {
      if (site.temporary_allocations > 0)
        counts.push_back({site.stack, *site.temporary_allocations});
    }
  }
  if (counts.empty()) return;
  const std::vector<BlamedLine> lines = blame_lines(profile.stacks, counts, "");
  Table table{.columns = {{"", Align::right}, {}, {}}};
  for (const BlamedLine& line : std::span(lines).first(top_of(lines.size(), top))) {
    table.rows.push_back({{format_count(line.bytes)},
                          {function_of(line.blame()), Style::bold},
                          {line.blame() != nullptr ? place_of(*line.blame()) : ""}});
  }
  out.line();
  out.line("Temporary allocations, each freed before its thread's next:");
  print_table(out, table);
}

}  // namespace peakmark
