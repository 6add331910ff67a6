#include "history/commit_meter.hpp"

#include <fmt/core.h>

#include <map>

#include "base/errors.hpp"
#include "capture/capture.hpp"
#include "cluster/read_watch.hpp"
#include "history/overlay.hpp"
#include "model/files.hpp"
#include "runner/run_case.hpp"
#include "runner/run_facts.hpp"
#include "suite/selectors.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxSuiteBytes = 4 << 20;

std::string last_lines(const std::string& text) {
  constexpr int kShownLines = 20;
  std::size_t start = text.size();
  for (int lines = 0; start > 0; --start) {
    if (text[start - 1] == '\n' && ++lines > kShownLines) break;
  }
  return text.substr(start);
}

}  // namespace

CommitMeter::CommitMeter(Worktree& worktree, Request target, std::string build,
                         std::optional<double> build_timeout_seconds)
    : worktree_(worktree),
      target_(std::move(target)),
      build_(std::move(build)),
      build_timeout_seconds_(build_timeout_seconds) {
  target_.settings["--stacks"] = "on";
  const fs::path suite = target_.target;
  std::error_code ignored;
  // One that is not there yet may be made by the build.
  if (suite.extension() != ".toml" || !fs::exists(suite, ignored)) return;
  suite_text_ = read_file(suite, kMaxSuiteBytes);
  target_.target = worktree.counterpart(suite.parent_path()) / suite.filename();
}

void CommitMeter::build() const {
  if (build_.empty()) return;
  const Measurement built = capture({.command = {"/bin/sh", "-c", build_},
                                     .probe = ProbeMode::off,
                                     .limits = {.timeout_seconds = build_timeout_seconds_}});
  if (built.outcome.status == Status::ok) return;
  throw Unmeasurable(
      built.outcome.status == Status::timeout ? "its build timed out." : "it does not build.",
      last_lines(built.output_tail));
}

void CommitMeter::place_suite() const {
  if (!suite_text_) return;
  const fs::path file = target_.target;
  fs::create_directories(file.parent_path());
  fs::remove(file);  // A link could lead out of the worktree.
  write_atomically(file, [&](const TextSink& sink) { sink(*suite_text_); });
}

Results CommitMeter::measure(const Commit& commit,
                             const std::function<bool(const CaseName&)>& is_wanted) {
  worktree_.check_out(commit.hash);
  const fs::path folder = worktree_.counterpart(".");
  fs::create_directories(folder);
  fs::current_path(folder);
  build();
  place_suite();

  ReadWatch watch({worktree_.checkout()}, worktree_.path());
  std::optional<Overlay> overlay;
  if (is_overlaying_) overlay.emplace(worktree_.path(), worktree_.checkout());
  Plan plan;
  try {
    // An old commit may lack a case that a rule names.
    plan = make_plan(target_, SelectorCheck{.is_on = false});
  } catch (const InputError& error) {
    throw Unmeasurable(error.what());
  }
  Results results = start_results();
  const ScratchDirectory scratch;
  for (const Case& spec : plan.cases) {
    if (!is_wanted({spec.name, spec.params, spec.launch.allocator.name})) continue;
    results.cases.push_back(run_case(spec, {scratch.path()}));
    // Only the change from commit to commit is in question.
    results.cases.back().expectations.assertions.clear();
  }
  if (results.cases.empty()) throw Unmeasurable("it has none of the cases that are looked for.");
  checkout_reads_.merge(watch.take().read);
  return results;
}

bool CommitMeter::start_overlaying() { return is_overlaying_ = Overlay::prepare(); }

std::vector<fs::path> CommitMeter::take_checkout_reads() {
  // An environment or a data set in the checkout has no counterpart in the worktree.
  std::multimap<std::size_t, fs::path> by_distance;
  for (const fs::path& file : std::exchange(checkout_reads_, {})) {
    std::error_code ignored;
    std::size_t distance = 0;
    for (fs::path inner = file.lexically_relative(worktree_.checkout());
         !inner.empty() && !fs::exists(worktree_.path() / inner, ignored);
         inner = inner.parent_path()) {
      ++distance;
    }
    by_distance.emplace(distance, file);
  }
  std::vector<fs::path> files;
  files.reserve(by_distance.size());
  for (const auto& [distance, file] : by_distance) files.push_back(file);
  return files;
}

}  // namespace peakmark
