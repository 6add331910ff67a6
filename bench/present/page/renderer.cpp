#include "present/page/renderer.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <optional>
#include <utility>

#include "base/errors.hpp"
#include "base/installation.hpp"
#include "base/interrupts.hpp"
#include "base/scratch_directory.hpp"
#include "model/files.hpp"
#include "python/interpreters.hpp"
#include "python/start_logged.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxPageBytes = std::size_t{1} << 30;
constexpr int kExitLacksLibrary = 77;

constexpr const char* kProgram = R"python(
import os
os.environ["MPLBACKEND"] = "svg"
try:
    import jinja2, matplotlib.figure
except ImportError:
    sys.exit(77)
from peakmark.page import write_page
write_page(sys.argv[1], sys.argv[2])
)python";

void write_report(PageWriter page, const Report& report) {
  page.begin_object().field("lead", report.lead);
  page.field("chart_folder", report.chart_folder).field("chart_format", report.chart_format);
  page.list_field("articles", report.articles, [&](const Article& article) {
    page.articles_of_kind = std::ranges::count(report.articles, article.kind, &Article::kind);
    page.field("kind", article.kind).field("title", article.title);
    article.write(page);
    page.field("left_out", std::exchange(page.left_out, {}));
  });
  page.end();
}

/// False if this Python cannot be started, is too old, or lacks a library.
bool draw_with(const std::string& interpreter, const fs::path& json, const fs::path& html) {
  const fs::path log = json.parent_path() / "python.log";
  std::vector<std::string> command = python::command(interpreter, installation_prefix(), kProgram);
  command.insert(command.end(), {json, html});
  const std::optional<pid_t> pid = python::start_logged(command, log);
  if (!pid) return false;
  int status = 0;
  while (waitpid(*pid, &status, 0) < 0 && errno == EINTR) kill(*pid, SIGTERM);
  throw_if_interrupted();
  if (status == W_EXITCODE(kExitLacksLibrary, 0) ||
      status == W_EXITCODE(python::kExitUnusable, 0)) {
    return false;
  }
  if (status != 0 || !fs::exists(html)) {
    throw InputError(fmt::format(
        "{} failed to draw the report. To use another Python, set PEAKMARK_PYTHON. It said:\n{}",
        interpreter, read_file(log, kMaxPageBytes)));
  }
  return true;
}

}  // namespace

Page render_page(const Report& report) {
  const fs::path folder = python::package_folder(installation_prefix());
  if (!fs::exists(folder / "peakmark/page.py")) {
    throw InputError(fmt::format("{} is missing. Build or install peakmark again.",
                                 (folder / "peakmark").string()));
  }
  const ScratchDirectory scratch;
  const fs::path json = scratch.path() / "report.json";
  const fs::path html = scratch.path() / "report.html";
  write_atomically(json, [&](const TextSink& sink) { write_report(PageWriter(sink), report); });

  const std::optional<std::string> chosen = python::chosen_interpreter();
  for (const std::string& interpreter : python::interpreters(installation_prefix())) {
    if (!draw_with(interpreter, json, html)) continue;
    Page page{read_file(html, kMaxPageBytes)};
    if (chosen && interpreter != chosen) {
      page.warnings.push_back(
          fmt::format("PEAKMARK_PYTHON={} is no Python with matplotlib and Jinja2, so {} drew.",
                      *chosen, interpreter));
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
