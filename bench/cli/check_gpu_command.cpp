#include <unistd.h>

#include "base/errors.hpp"
#include "base/installation.hpp"
#include "cli/command.hpp"
#include "python/interpreters.hpp"
#include "python/start_logged.hpp"

namespace peakmark {
namespace {

int become_the_checks() {
  // Not peakmark's own Python: the frameworks are in the user's.
  const std::string interpreter = python::chosen_interpreter().value_or("python3");
  std::vector<std::string> command = python::command(
      interpreter, installation_prefix(), "from peakmark.gpu_checks import main; main()");
  command.push_back(installation_prefix() / "bin/peakmark");
  execvp(interpreter.c_str(), python::pointers_to(command).data());
  throw InputError("The checks need Python 3.10 or later, and " + interpreter +
                   " did not start. Name one in PEAKMARK_PYTHON.");
}

}  // namespace

Command check_gpu_command() {
  return {
      .name = "check-gpu",
      .summary = "Check the recording of CUDA memory on this machine's GPU",
      .run = become_the_checks,
      .examples = R"(Examples:
  peakmark check-gpu                                    with the frameworks that python3 has
  PEAKMARK_PYTHON=.venv/bin/python peakmark check-gpu   with those of another Python)",
      .notes =
          R"(Exit code: 1 if a check fails, and 2 if there is no GPU or nothing to check it with.)"};
}

}  // namespace peakmark
