#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <exception>
#include <new>

#include "base/errors.hpp"
#include "cli/command.hpp"
#include "cli/command_line.hpp"
#include "model/secrets.hpp"
#include "present/terminal/terminal.hpp"
#include "runner/run_pass.hpp"

namespace peakmark {
namespace {

int complain(const std::string& message, int exit_code) {
  std::fflush(stdout);
  Terminal(stderr).lines("", "peakmark: " + masked(message));
  return exit_code;
}

/// Past `ulimit -f`, a write then fails like any other. Unlike SIG_IGN, a handler is not passed on
/// to the command.
void survive_file_size_limit() {
  if (std::signal(SIGXFSZ, [](int) {}) == SIG_IGN) std::signal(SIGXFSZ, SIG_IGN);
}

/// Instead of std::bad_alloc: the JSON library needs memory to unwind, and would abort.
template <int ExitCode>
[[noreturn]] void stop_for_lack_of_memory() {
  std::fputs(
      "peakmark: Out of memory: the results are too large for this machine or its limit. "
      "Give peakmark more memory, or fewer cases at once.\n",
      stderr);
  _exit(ExitCode);
}

int run(const std::vector<std::string>& arguments) {
  // `profile` passes on its command's exit code, so its own are those of `env`.
  const bool is_profile = !arguments.empty() && arguments[0] == "profile";
  const int fault = is_profile ? kExitProfileFault : kExitBadInput;
  survive_file_size_limit();
  std::set_new_handler(is_profile ? stop_for_lack_of_memory<kExitProfileFault>
                                  : stop_for_lack_of_memory<kExitBadInput>);
  try {
    const int exit_code = run_command_line(arguments);
    if ((std::fflush(stdout) == 0 && std::ferror(stdout) == 0) || errno == EPIPE) return exit_code;
    return complain(std::string("Cannot write the output: ") + std::strerror(errno) + ".", fault);
  } catch (const Interrupted& stop) {
    return complain("Interrupted.", kExitSignalBase + stop.signal_number);
  } catch (const LostCases& error) {
    return complain(error.what(), kExitFailed);
  } catch (const LaunchError& error) {
    return complain(error.what(), is_profile ? launch_exit_code(error) : fault);
  } catch (const std::exception& error) {
    return complain(error.what(), fault);
  }
}

}  // namespace
}  // namespace peakmark

int main(int argc, char** argv) { return peakmark::run({argv + 1, argv + argc}); }
