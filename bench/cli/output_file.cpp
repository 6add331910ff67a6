#include "cli/output_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstdlib>
#include <set>

#include "capture/errors.hpp"
#include "capture/scratch_directory.hpp"
#include "model/files.hpp"
#include "model/results_file.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

/// Where the results went; empty if that failed too.
std::string rescue(const Results& results) {
  std::string path = temporary_folder() / "peakmark-rescued-XXXXXX.json";
  const int descriptor = mkstemps(path.data(), sizeof ".json" - 1);
  if (descriptor < 0) return "";
  close(descriptor);
  try {
    write_results(path, results);
    return path;
  } catch (const InputError&) {
    unlink(path.c_str());
    return "";
  }
}

}  // namespace

fs::path default_output(std::string name) {
  name.resize(std::min<std::size_t>(name.size(), 100));
  const auto is_awkward = [](unsigned char c) {
    return std::isalnum(c) == 0 && c != '-' && c != '.';
  };
  std::ranges::replace_if(name, is_awkward, '_');
  return fmt::format("peakmark-{}.json", name);
}

void check_output(const fs::path& path, const fs::path& input) {
  std::error_code ignored;
  if (fs::equivalent(path, input, ignored)) {
    throw InputError(
        fmt::format("The results would replace {}. Choose another place with -o.", input.string()));
  }
  check_writable(path);
}

fs::path choose_output(const std::string& chosen, const Plan& plan) {
  fs::path path = chosen.empty() ? default_output(plan.name) : fs::path(chosen);
  if (chosen.empty() && plan.shard) {
    path =
        fmt::format("{}-{}of{}.json", path.stem().native(), plan.shard->number, plan.shard->count);
  }
  check_output(path, plan.suite_file);
  std::set<fs::path> programs;
  for (const Case& spec : plan.cases)
    programs.insert(spec.launch.directory / spec.launch.command[0]);
  for (const fs::path& program : programs) check_output(path, program);
  return path;
}

void save_results(const fs::path& path, const Results& results) {
  try {
    write_results(path, results);
  } catch (const InputError& error) {
    const std::string kept = rescue(results);
    if (kept.empty()) throw;
    throw InputError(fmt::format("{} The results are in {}.", error.what(), kept));
  }
}

void print_saved(const Terminal& out, const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return;
  out.line(fmt::format("Saved {}. Draw it with: peakmark report {}", path.string(),
                       shell_quoted(path.native())));
}

void survive_closed_pipes() {
  // A handler, unlike SIG_IGN, is not inherited across exec.
  if (std::signal(SIGPIPE, [](int) {}) == SIG_IGN) std::signal(SIGPIPE, SIG_IGN);
}

}  // namespace peakmark
