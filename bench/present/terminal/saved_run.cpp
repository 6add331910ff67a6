#include "present/terminal/saved_run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "present/terminal/comparison_table.hpp"
#include "present/terminal/loop_summary.hpp"
#include "present/terminal/profile_summary.hpp"
#include "present/terminal/results_table.hpp"

namespace peakmark {
namespace {

void print_run_facts(const Terminal& out, const Results& results) {
  // An imported trace does not say when or where.
  if (results.started_at.empty()) return;
  std::string text = fmt::format("Measured at {} on {} ({}, Linux {}, {})", results.started_at,
                                 results.machine.hostname, results.machine.cpu,
                                 results.machine.kernel, results.machine.libc);
  if (results.git) {
    text += fmt::format(", commit {}{}", results.git->commit.substr(0, 12),
                        results.git->is_dirty ? " with changes" : "");
  }
  out.line(text + ".", Style::dim);
  std::set<std::string_view> hosts;
  for (const CaseResult& result : results.cases) hosts.insert(machine_of(results, result).hostname);
  if (hosts.size() < 2) return;
  out.line(fmt::format("The cases ran on {}. --json says which ran where.", fmt::join(hosts, ", ")),
           Style::dim);
}

void print_sites_of_cases(const Terminal& out, const Results& results,
                          const std::optional<std::string>& phase, std::optional<std::size_t> top) {
  bool has_stacks = false;
  for (const CaseResult& result : results.cases) {
    if (!result.profile.has_stacks) continue;
    has_stacks = true;
    if (!top) continue;
    if (phase) {
      print_phase_holders(out, result, *phase, *top);
    } else {
      out.line();
      print_loop_sites(out, result, *top);
      print_profile_summary(out, result, top);
    }
  }
  if (top && !has_stacks) out.line("There are no sites to list. Record them with `run --stacks`.");
  if (top || !has_stacks) return;
  out.line(phase ? "Add `--top N` to see who held this phase's peak."
                 : "See who held each peak with `show --top N`.",
           Style::dim);
}

}  // namespace

void print_saved_run(const Terminal& out, const Results& results,
                     const std::optional<std::string>& phase, std::optional<std::size_t> top) {
  const bool is_profile = results.cases.size() == 1 && results.cases[0].profile.has_stacks &&
                          results.cases[0].samples.size() == 1 && !results.is_interrupted &&
                          !results.cases[0].profile.loop;
  if (is_profile && !phase) {
    print_profile_summary(out, results.cases[0], top);
    print_warnings(out, results.cases[0]);
  } else {
    print_results(out, results, phase);
    print_sites_of_cases(out, results, phase, top);
  }
  print_assertions(out, check_assertions(results));
  print_run_facts(out, results);
}

}  // namespace peakmark
