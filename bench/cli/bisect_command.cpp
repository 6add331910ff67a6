#include <fmt/core.h>

#include <algorithm>

#include "base/interrupts.hpp"
#include "cli/comparison_files.hpp"
#include "cli/flags.hpp"
#include "cli/output_file.hpp"
#include "history/bisect.hpp"
#include "model/json_writer.hpp"
#include "present/terminal/comparison_table.hpp"
#include "present/wording/wording.hpp"
#include "suite/complaints.hpp"
#include "suite/values.hpp"

namespace peakmark {
namespace {

struct BisectOptions {
  Request request;
  std::string good;
  std::string bad = "HEAD";
  std::string build;
  std::optional<std::string> build_timeout;
  std::string case_words;
  std::vector<std::string> tolerances;
  bool as_json = false;
};

std::string label_of(const Commit& commit) {
  return fmt::format("{:.10} {}", commit.hash, commit.subject);
}

BisectProgress print_progress(const Terminal& log) {
  return {.on_start =
              [&](const Commit& commit) {
                if (log.is_interactive()) log.rewrite_line("trying   " + label_of(commit));
              },
          .on_step =
              [&](const BisectStep& step) {
                if (log.is_interactive()) log.rewrite_line("");
                log.line(fmt::format("{:8} {}{}{}", name_of(step.mark), label_of(step.commit),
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

void print_json(const BisectResult& result) {
  JsonWriter json(write_to_stdout);
  const auto begin_commit = [&](const Commit& commit) -> JsonWriter& {
    return json.begin_object(kOneLine)
        .field("commit", commit.hash)
        .field("subject", commit.subject);
  };
  json.begin_object().key("first_bad");
  result.suspects.size() == 1 ? json.value(result.suspects[0].hash) : json.null();
  json.key("suspects").begin_array();
  for (const Commit& commit : result.suspects) begin_commit(commit).end();
  json.end().key("steps").begin_array();
  for (const BisectStep& step : result.steps) {
    begin_commit(step.commit).field("mark", name_of(step.mark)).field("reason", step.reason).end();
  }
  json.end().field("compared_with", result.before.hash);
  write_comparison(json.key("comparison"), result.comparison);
  json.end();
}

void print_finding(const Terminal& out, const BisectResult& result) {
  out.line();
  if (result.suspects.size() == 1) {
    out.line("The first bad commit is " + label_of(result.suspects[0]), Style::bold);
  } else if (!result.suspects.empty()) {
    out.line(fmt::format("Skipped commits leave {} that could be the first bad one:",
                         result.suspects.size()),
             Style::bold);
    for (const Commit& commit : result.suspects) out.line("  " + label_of(commit));
  }
  out.line(fmt::format("Against {}:", label_of(result.before)));
  print_comparison(out, result.comparison);
  if (!result.suspects.empty() && result.comparison.gate == Gate::passed) {
    out.line("Its own change is within the floors: the growth built up over several commits.");
  }
}

std::string explain_equal_ends(const BisectResult& result) {
  constexpr std::size_t kMaxNamed = 5;
  if (result.checkout_reads.empty()) {
    return "Nothing regressed from --good to --bad, so there is nothing to find. If the job runs "
           "an installed copy of your project, have --build install each commit.";
  }
  std::string text =
      "The two ends did not differ, but at both the job read these from your checkout, and not "
      "from the commit:";
  for (std::size_t i = 0; i < std::min(kMaxNamed, result.checkout_reads.size()); ++i) {
    text += "\n  " + result.checkout_reads[i].string();
  }
  return text +
         "\nIf that is your code, have the job find it by a relative path, as with "
         "PYTHONPATH=src, or have --build install it. If not, nothing regressed.";
}

int find_commit(const BisectOptions& options) {
  const Request& target = options.request;
  if (target.target.empty() && target.gbench.empty() && target.command.empty()) {
    reject("", "Name what to measure: a suite, a scenario, --gbench BINARY or -- COMMAND.");
  }
  BisectRequest request{.good = options.good,
                        .bad = options.bad,
                        .build = options.build,
                        .target = target,
                        .case_words = options.case_words,
                        .rules = parse_rules(options.tolerances)};
  if (options.build_timeout) {
    const double seconds =
        at_place("--build-timeout", [&] { return parse_seconds(*options.build_timeout); });
    if (seconds > 0) request.build_timeout_seconds = seconds;
  }

  survive_closed_pipes();
  const InterruptWatch watch;
  const Terminal log(stderr);
  const BisectResult result = bisect(request, print_progress(log));
  options.as_json ? print_json(result) : print_finding(Terminal(stdout), result);

  const int undecided = exit_code_for(Gate::undecided);
  if (!result.suspects.empty()) return result.suspects.size() == 1 ? kExitFine : undecided;
  std::fflush(stdout);
  if (std::ranges::count(result.comparison.cases, Gate::undecided, &CaseComparison::gate) != 0) {
    log.line(std::ranges::any_of(result.comparison.cases, &CaseComparison::repeats_would_settle)
                 ? "The two ends are too noisy to tell apart. Raise --repeats."
                 : "The two ends could not be compared. Mend what the comparison names.");
    if (!result.checkout_reads.empty()) {
      log.line(fmt::format("At both, the job read {} from your checkout, and not from the commit.",
                           result.checkout_reads[0].string()));
    }
    return undecided;
  }
  reject("", explain_equal_ends(result));
}

}  // namespace

Command bisect_command() {
  static BisectOptions options;
  const Flags flags = {
      {"--good REV", &options.good, "A commit from before it grew", {.is_required = true}},
      {"--bad REV", &options.bad, "A commit from after it [HEAD]"},
      {"--build LINE", &options.build, "A shell line that builds each commit"},
      {"--build-timeout TIME", &options.build_timeout, "Skip a slower build"},
      case_flag(options.case_words),
      tolerance_flag(options.tolerances),
      json_flag(options.as_json),
  };
  return {.name = "bisect",
          .summary = "Find the commit at which memory grew",
          .flags = flags + measuring_flags(options.request, {"--stacks"}),
          .measured = &options.request.command,
          .run = [] { return find_commit(options); },
          .examples =
              R"(It builds and measures in a temporary git worktree; your checkout stays as it is.

Examples:
  peakmark bisect --good v1.4 --build make memory.toml
  peakmark bisect --good HEAD~50 --build 'cargo build -r' -- target/release/job input.dat

Exit code: 0 if it found the commit, 2 for bad input, 3 if several could be the one.)"};
}

}  // namespace peakmark
