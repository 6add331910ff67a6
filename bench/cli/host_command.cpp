// For the pytest plugin and the notebook kernel: like `profile`, but it only measures the blocks
// that the command asks about, and saves nothing.

#include "base/errors.hpp"
#include "base/interrupts.hpp"
#include "cli/block_answer.hpp"
#include "cli/command.hpp"
#include "cli/output_file.hpp"
#include "cli/run_plan.hpp"
#include "present/terminal/profile_summary.hpp"
#include "runner/run_case.hpp"

namespace peakmark {
namespace {

int host(const Words& command) {
  if (command.empty()) throw InputError("Name a command after the --.");
  Request request;
  request.command = command;
  request.settings = {{"--repeats", "1"}, {"--stacks", "on"}, {"--single-pass", "on"}};
  Case spec = make_plan(request).cases.at(0);
  spec.launch.is_attached = true;
  spec.launch.answer_block = answer_block;
  spec.launch.needs_profile = false;

  survive_closed_pipes();
  const InterruptWatch watch;
  const CaseResult result = run_case(spec, {});
  if (result.out_of_memory) print_profile_summary(Terminal(stderr), result, std::nullopt);
  return exit_code_of(result.outcome);
}

}  // namespace

Command host_command() {
  static Words command;
  return {.name = "host", .measured = &command, .run = [] { return host(command); }};
}

}  // namespace peakmark
