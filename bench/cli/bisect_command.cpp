#include "base/interrupts.hpp"
#include "cli/flags.hpp"
#include "cli/output_file.hpp"
#include "present/documents/history_json.hpp"
#include "present/terminal/bisect_summary.hpp"
#include "suite/complaints.hpp"
#include "suite/values.hpp"

namespace peakmark {
namespace {

struct BisectOptions {
  BisectRequest request;
  std::optional<std::string> build_timeout;
  std::vector<std::string> tolerances;
  bool as_json = false;
};

int find_commit(const BisectOptions& options) {
  BisectRequest request = options.request;
  if (request.target.target.empty() && !request.target.names_program()) {
    reject("", "Name what to measure: a suite, a scenario, --gbench BINARY or -- COMMAND.");
  }
  request.rules = parse_rules(options.tolerances);
  if (options.build_timeout) {
    const double seconds =
        at_place("--build-timeout", [&] { return parse_seconds(*options.build_timeout); });
    if (seconds > 0) request.build_timeout_seconds = seconds;
  }

  survive_closed_pipes();
  const InterruptWatch watch;
  const Terminal log(stderr);
  const BisectResult result = bisect(request, print_progress(log));
  options.as_json ? write_bisect_json(write_to_stdout, result)
                  : print_finding(Terminal(stdout), result);

  if (result.suspects.size() == 1) return kExitFine;
  if (result.suspects.empty()) {
    std::fflush(stdout);
    if (!result.is_undecided()) reject("", explain_ends(result));
    log.lines("", explain_ends(result));
  }
  return exit_code_for(Gate::undecided);
}

}  // namespace

Command bisect_command() {
  static BisectOptions options;
  const Flags flags = {
      {"--good REV",
       &options.request.good,
       "A commit from before memory grew",
       {.is_required = true}},
      {"--bad REV", &options.request.bad, "A commit from after memory grew [HEAD]"},
      {"--build LINE", &options.request.build, "A shell line that builds each commit"},
      {"--build-timeout TIME", &options.build_timeout, "Skip a commit whose build takes longer"},
      case_flag(options.request.target.case_words),
      tolerance_flag(options.tolerances),
      json_flag(options.as_json),
  };
  return {
      .name = "bisect",
      .summary = "Find the commit at which memory grew",
      .flags = under("The search", flags) + measuring_flags(options.request.target, {"--stacks"}),
      .measured = &options.request.target.command,
      .run = [] { return find_commit(options); },
      .examples = R"(Examples:
  peakmark bisect --good v1.4 --build make memory.toml
  peakmark bisect --good HEAD~50 --build 'cargo build -r' -- target/release/job input.dat)",
      .notes = R"(It builds and measures in a temporary git worktree; your checkout stays as it is.

Exit code: 0 if it found the commit, 2 for bad input, 3 if several could be the one.)"};
}

}  // namespace peakmark
