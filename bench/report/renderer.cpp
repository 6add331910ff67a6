#include "report/renderer.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "capture/errors.hpp"
#include "capture/installation.hpp"
#include "capture/interrupts.hpp"
#include "capture/scratch_directory.hpp"
#include "model/files.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxPageBytes = std::size_t{1} << 30;
constexpr int kExitUnsuitable = 77;

// The current folder leaves the path first, so that no file of the user's passes for a module.
constexpr const char* kProgram = R"python(
import sys
sys.path[:] = [sys.argv[1]] + [folder for folder in sys.path if folder]
import os
os.environ["MPLBACKEND"] = "svg"
if sys.version_info < (3, 10):
    sys.exit(77)
try:
    import jinja2, matplotlib.figure
except ImportError:
    sys.exit(77)
from peakmark.page import write_page
write_page(sys.argv[2], sys.argv[3])
)python";

fs::path package_folder() {
  fs::path folder = installation_prefix() / "share/peakmark/python";
  if (!fs::exists(folder / "peakmark/page.py")) {
    throw InputError(fmt::format("{} is missing. Build or install peakmark again.",
                                 (folder / "peakmark").string()));
  }
  return folder;
}

/// The wait status of a command whose output goes to `log`; empty if it cannot be started.
std::optional<int> run_logged(std::vector<std::string> command, const fs::path& log) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return std::nullopt;

  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) kill(pid, SIGTERM);
  throw_if_interrupted();
  return status;
}

/// False if this Python cannot be started, is too old, or lacks a library.
bool draw_with(const std::string& python, const fs::path& json, const fs::path& html) {
  const fs::path log = json.parent_path() / "python.log";
  const std::optional<int> status =
      run_logged({python, "-B", "-c", kProgram, package_folder(), json, html}, log);
  // A version manager's stand-in exits with 127 when it has no Python to start.
  if (!status || status == W_EXITCODE(kExitUnsuitable, 0) || status == W_EXITCODE(127, 0)) {
    return false;
  }
  if (status != 0 || !fs::exists(html)) {
    throw InputError(fmt::format(
        "{} failed to draw the report. To use another Python, set PEAKMARK_PYTHON. It said:\n{}",
        python, read_file(log, kMaxPageBytes)));
  }
  return true;
}

}  // namespace

Page render_page(const std::vector<ReportInput>& inputs) {
  const ScratchDirectory scratch;
  const fs::path json = scratch.path() / "report.json";
  const fs::path html = scratch.path() / "report.html";
  write_atomically(json, [&](const TextSink& sink) { write_report_json(sink, inputs); });

  const fs::path prefix = installation_prefix();
  std::vector<std::string> pythons = {prefix / "bin/python3", prefix / "source-venv/bin/python3",
                                      "python3", "/usr/bin/python3"};
  const char* const chosen = std::getenv("PEAKMARK_PYTHON");
  const bool is_chosen = chosen != nullptr && *chosen != '\0';
  if (is_chosen) pythons.insert(pythons.begin(), chosen);

  for (const std::string& python : pythons) {
    if (!draw_with(python, json, html)) continue;
    Page page{read_file(html, kMaxPageBytes)};
    if (is_chosen && python != chosen) {
      page.warnings.push_back(
          fmt::format("PEAKMARK_PYTHON={} is no Python with matplotlib and Jinja2, so {} drew.",
                      chosen, python));
    }
    return page;
  }
  throw InputError(
      "A report needs Python 3.10 or later with matplotlib and Jinja2, and none was found. "
      "Install them with\n"
      "  sudo apt-get install python3-matplotlib python3-jinja2\n"
      "or set PEAKMARK_PYTHON to a Python that has them.");
}

}  // namespace peakmark
