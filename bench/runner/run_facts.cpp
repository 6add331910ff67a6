#include "runner/run_facts.hpp"

#include <fmt/chrono.h>
#include <gnu/libc-version.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <fstream>
#include <sstream>

#include "base/errors.hpp"
#include "suite/query.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

/// The value of the first line like `key : value` or `KEY="value"`. Reads no further, since
/// /proc/cpuinfo is slow on a large machine.
std::string value_in(const char* file, std::string_view key) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (!line.starts_with(key)) continue;
    const std::size_t start = line.find_first_not_of(" \t:=\"", key.size());
    if (start == std::string::npos) return "";
    return line.substr(start, line.find_last_not_of(" \"") + 1 - start);
  }
  return "";
}

std::string cpu_name() {
  for (const char* key : {"model name", "cpu\t", "uarch", "CPU part"}) {
    if (std::string name = value_in("/proc/cpuinfo", key); !name.empty()) return name;
  }
  return "";
}

std::string huge_page_mode() {
  const std::string modes = value_in("/sys/kernel/mm/transparent_hugepage/enabled", "");
  const std::size_t open = modes.find('[');
  if (open == std::string::npos) return "";
  return modes.substr(open + 1, modes.find(']') - open - 1);
}

Machine describe_machine() {
  utsname system{};
  uname(&system);
  cpu_set_t allowed;
  const bool has_affinity = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  return {.hostname = system.nodename,
          .cpu = cpu_name(),
          .architecture = system.machine,
          .cpu_count = has_affinity ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN),
          .memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
          .os = value_in("/etc/os-release", "PRETTY_NAME"),
          .kernel = system.release,
          .page_bytes = sysconf(_SC_PAGESIZE),
          .huge_pages = huge_page_mode(),
          .libc = std::string("glibc ") + gnu_get_libc_version()};
}

/// Spares a run outside any repository the cost of starting git.
bool may_be_in_repository() {
  if (std::getenv("GIT_DIR") != nullptr) return true;
  std::error_code ignored;
  for (fs::path folder = fs::current_path(ignored);; folder = folder.parent_path()) {
    if (fs::exists(folder / ".git", ignored)) return true;
    if (!folder.has_relative_path()) return false;
  }
}

std::optional<GitState> describe_git(std::string* fault) {
  if (!may_be_in_repository()) return std::nullopt;
  constexpr double kLargeCheckoutSeconds = 120;
  std::istringstream status;
  try {
    // Untracked files do not count: finding them is slow, and our own results are among them.
    status.str(ask({.command = {"git", "--no-optional-locks", "-c", "core.fsmonitor=false",
                                "status", "--porcelain=v2", "--branch", "--no-ahead-behind",
                                "--no-renames", "--untracked-files=no"},
                    .timeout_seconds = kLargeCheckoutSeconds}));
  } catch (const InputError& error) {
    if (fault != nullptr) *fault = error.what();
    return std::nullopt;
  }
  constexpr std::string_view kCommitLine = "# branch.oid ";
  GitState git;
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(kCommitLine)) git.commit = line.substr(kCommitLine.size());
    if (!line.starts_with('#')) git.is_dirty = true;
  }
  if (git.commit.empty() || git.commit == "(initial)") return std::nullopt;
  return git;
}

}  // namespace

Results start_results(std::string* git_fault) {
  return {.peakmark_version = PEAKMARK_VERSION,
          .started_at = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
          .machine = describe_machine(),
          .git = describe_git(git_fault)};
}

}  // namespace peakmark
