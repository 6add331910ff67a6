#include "present/terminal/bisect_summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "present/terminal/comparison_table.hpp"

namespace peakmark {
namespace {

std::string commit_label(const Commit& commit) {
  return fmt::format("{:.10} {}", commit.hash, commit.subject);
}

}  // namespace

BisectProgress print_progress(const Terminal& log) {
  return {.on_start =
              [&](const Commit& commit) {
                if (log.is_interactive()) log.rewrite_line("trying   " + commit_label(commit));
              },
          .on_step =
              [&](const BisectStep& step) {
                if (log.is_interactive()) log.rewrite_line("");
                log.line(fmt::format("{:8} {}{}{}", name_of(step.mark), commit_label(step.commit),
                                     step.reason.empty() ? "" : ": ", step.reason));
              },
          .on_overlay =
              [&](const std::filesystem::path& file) {
                log.line(
                    fmt::format("The job read {} from your checkout at both ends. Trying "
                                "again, with each commit's files in its place.",
                                file.string()));
              }};
}

void print_finding(const Terminal& out, const BisectResult& result) {
  out.line();
  if (result.suspects.size() == 1) {
    out.line("The first bad commit is " + commit_label(result.suspects[0]), Style::bold);
  } else if (!result.suspects.empty()) {
    out.line(fmt::format("Skipped commits leave {} that could be the first bad one:",
                         result.suspects.size()),
             Style::bold);
    for (const Commit& commit : result.suspects) out.line("  " + commit_label(commit));
  }
  out.line(fmt::format("Against {}:", commit_label(result.before)));
  print_comparison(out, result.comparison);
  if (!result.suspects.empty() && result.comparison.gate == Gate::passed) {
    out.line("Its own change is within the floors: the growth built up over several commits.");
  }
}

std::string explain_ends(const BisectResult& result) {
  constexpr std::size_t kMaxNamed = 5;
  const std::vector<std::filesystem::path>& reads = result.checkout_reads;
  if (result.is_undecided()) {
    const std::string why =
        std::ranges::any_of(result.comparison.cases, &CaseComparison::repeats_would_settle)
            ? "The two ends are too noisy to tell apart. Raise --repeats."
            : "The two ends could not be compared. Mend what the comparison names.";
    return reads.empty()
               ? why
               : fmt::format(
                     "{}\nAt both, the job read {} from your checkout, and not from the commit.",
                     why, reads[0].string());
  }
  if (reads.empty()) {
    return "Nothing regressed from --good to --bad, so there is nothing to find. If the job runs "
           "an installed copy of your project, have --build install each commit.";
  }
  std::string text =
      "The two ends did not differ, but at both the job read these from your checkout, and not "
      "from the commit:";
  for (std::size_t i = 0; i < std::min(kMaxNamed, reads.size()); ++i) {
    text += "\n  " + reads[i].string();
  }
  return text +
         "\nIf that is your code, have the job find it by a relative path, as with "
         "PYTHONPATH=src, or have --build install it. If not, nothing regressed.";
}

}  // namespace peakmark
