#include "history/bisect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "capture/capture.hpp"
#include "cluster/read_watch.hpp"
#include "history/overlay.hpp"
#include "model/files.hpp"
#include "model/names.hpp"
#include "runner/run_case.hpp"
#include "runner/run_facts.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxSuiteBytes = 4 << 20;

/// A commit does not build, or has no such target.
struct Unmeasurable {
  std::string reason;
  std::string build_output;
};

std::string last_lines(const std::string& text) {
  constexpr int kShownLines = 20;
  std::size_t start = text.size();
  for (int lines = 0; start > 0; --start) {
    if (text[start - 1] == '\n' && ++lines > kShownLines) break;
  }
  return text.substr(start);
}

/// What got worse between the two ends: for each case its figures, or none if it began to fail.
using Regressions = std::map<CaseIdentity, std::vector<MetricKey>>;

bool is_ok(const std::optional<Outcome>& outcome) {
  return outcome && outcome->status == Status::ok;
}

Regressions regressions_in(const Comparison& comparison) {
  Regressions regressions;
  for (const CaseComparison& result : comparison.cases) {
    if (result.verdict != Verdict::regressed) continue;
    std::vector<MetricKey>& figures =
        regressions[case_identity(result.name, result.params, result.allocator)];
    for (const MetricComparison& metric : result.metrics) {
      if (metric.gate == Gate::failed && metric.verdict == Verdict::regressed) {
        figures.push_back(metric.key);
      }
    }
    // One wrong mark ruins a bisection, so noisy figures count only if no exact one moved.
    const auto is_noisy = [](const MetricKey& name) { return !is_counted_exactly(name.metric); };
    if (!std::ranges::all_of(figures, is_noisy)) std::erase_if(figures, is_noisy);
  }
  return regressions;
}

/// `regressed` if any regression shows, `unchanged` if none does, and `missing` if one cannot be
/// seen.
Verdict look_for(const Regressions& regressions, const Comparison& comparison) {
  Verdict verdict = Verdict::unchanged;
  const auto note = [&](Verdict doubt) { verdict = std::max(verdict, doubt); };
  for (const CaseComparison& result : comparison.cases) {
    const auto regression =
        regressions.find(case_identity(result.name, result.params, result.allocator));
    if (regression == regressions.end()) continue;
    const std::vector<MetricKey>& figures = regression->second;
    if (figures.empty() && result.verdict == Verdict::regressed &&
        !is_ok(result.candidate_outcome)) {
      return Verdict::regressed;
    }
    if (!is_ok(result.base_outcome) || !is_ok(result.candidate_outcome)) note(Verdict::missing);
    // As when a child was killed: low figures then say nothing.
    if (result.gate == Gate::undecided && !result.reason.empty()) note(Verdict::missing);
    for (const MetricComparison& metric : result.metrics) {
      if (std::ranges::count(figures, metric.key) == 0) continue;
      if (metric.verdict == Verdict::regressed) return Verdict::regressed;
      if (metric.verdict != Verdict::inconclusive) continue;
      note(metric.why_not_judged.empty() ? Verdict::inconclusive : Verdict::missing);
    }
  }
  return verdict;
}

class Bisection {
 public:
  /// Reads a suite now, so that the user's version of it measures every commit.
  Bisection(BisectRequest request, const BisectProgress& progress)
      : request_(std::move(request)), progress_(progress) {
    request_.target.settings["--stacks"] = "on";
    const fs::path suite = request_.target.target;
    std::error_code ignored;
    // One that is not there yet may be made by the build.
    if (suite.extension() != ".toml" || !fs::exists(suite, ignored)) return;
    suite_text_ = read_file(suite, kMaxSuiteBytes);
    request_.target.target = worktree_.counterpart(suite.parent_path()) / suite.filename();
  }

  BisectResult run() {
    const Commit good = worktree_.resolve(request_.good);
    const Commit bad = worktree_.resolve(request_.bad);
    worktree_.check_range(good.hash, bad.hash);
    compare_ends(good, bad);
    if (regressions_.empty()) try_overlaying(good, bad);
    if (regressions_.empty()) return std::move(result_);

    for (Results* end : {&good_, &bad_}) {
      std::erase_if(end->cases,
                    [&](const CaseResult& c) { return !regressions_.contains(case_identity(c)); });
    }
    goods_ = {{good.hash, good_}};
    first_bad_ = bad_;
    result_.suspects =
        worktree_.bisect(good.hash, bad.hash, [&](const Commit& c) { return judge(c); });
    find_commit_before();
    result_.comparison = compare(goods_.at(result_.before.hash), first_bad_, request_.rules);
    return std::move(result_);
  }

 private:
  void compare_ends(const Commit& good, const Commit& bad) {
    result_ = {.before = good};
    checkout_reads_.clear();
    bad_ = measure_end(bad, Mark::bad);
    good_ = measure_end(good, Mark::good);
    result_.comparison = compare(good_, bad_, request_.rules);
    regressions_ = regressions_in(result_.comparison);
    if (!regressions_.empty()) return;
    // An environment or a data set in the checkout has no counterpart in the worktree.
    auto& reads = result_.checkout_reads;
    reads.assign(checkout_reads_.begin(), checkout_reads_.end());
    std::stable_partition(reads.begin(), reads.end(), [&](const fs::path& file) {
      std::error_code ignored;
      return fs::exists(worktree_.path() / file.lexically_relative(worktree_.checkout()), ignored);
    });
  }

  /// Code that the job loads from the user's checkout is the same at both ends.
  void try_overlaying(const Commit& good, const Commit& bad) {
    is_overlaying_ = !result_.checkout_reads.empty() && Overlay::prepare();
    if (!is_overlaying_) return;
    progress_.on_overlay(result_.checkout_reads.front());
    const BisectResult plain = result_;
    compare_ends(good, bad);
    // The job may need an untracked file that the overlay hides.
    const auto has_run_well = [](const CaseResult& result) { return is_ok(result.outcome); };
    if (regressions_.empty() && !std::ranges::all_of(good_.cases, has_run_well)) result_ = plain;
  }

  /// Leaves the current folder at the worktree's match of the user's.
  void check_out_and_build(const Commit& commit) {
    worktree_.check_out(commit.hash);
    const fs::path folder = worktree_.counterpart(".");
    fs::create_directories(folder);
    fs::current_path(folder);
    if (!request_.build.empty()) {
      const Measurement built =
          capture({.command = {"/bin/sh", "-c", request_.build},
                   .probe = ProbeMode::off,
                   .limits = {.timeout_seconds = request_.build_timeout_seconds}});
      const Status status = built.outcome.status;
      if (status != Status::ok) {
        throw Unmeasurable{
            status == Status::timeout ? "its build timed out." : "it does not build.",
            last_lines(built.output_tail)};
      }
    }
    if (!suite_text_) return;
    const fs::path suite = request_.target.target;
    fs::create_directories(suite.parent_path());
    fs::remove(suite);  // A link could lead out of the worktree.
    write_atomically(suite, [&](const TextSink& sink) { sink(*suite_text_); });
  }

  /// Throws Unmeasurable.
  Results measure(const Commit& commit) {
    progress_.on_start(commit);
    check_out_and_build(commit);
    ReadWatch watch({worktree_.checkout()}, worktree_.path());
    std::optional<Overlay> overlay;
    if (is_overlaying_) overlay.emplace(worktree_.path(), worktree_.checkout());
    Plan plan;
    try {
      // An old commit may lack a case that a rule names.
      Request target = request_.target;
      target.allows_idle_rules = true;
      plan = make_plan(target);
    } catch (const InputError& error) {
      throw Unmeasurable{error.what()};
    }
    Results results = start_results();
    const ScratchDirectory scratch;
    for (const Case& spec : plan.cases) {
      if (!regressions_.empty() && !regressions_.contains(spec.identity())) continue;
      results.cases.push_back(run_case(spec, {scratch.path()}));
      // Only the change from commit to commit is in question.
      results.cases.back().expectations.assertions.clear();
    }
    if (results.cases.empty()) throw Unmeasurable{"it has none of the cases that are looked for."};
    checkout_reads_.merge(watch.take().read);
    return results;
  }

  Mark record(const Commit& commit, Mark mark, std::string reason = "") {
    progress_.on_step(result_.steps.emplace_back(BisectStep{commit, mark, std::move(reason)}));
    return mark;
  }

  Results measure_end(const Commit& commit, Mark mark) {
    try {
      Results results = measure(commit);
      record(commit, mark);
      return results;
    } catch (const Unmeasurable& fault) {
      throw InputError(fmt::format("--{} {:.10} cannot be measured: {}{}{}", name_of(mark),
                                   commit.hash, fault.reason,
                                   fault.build_output.empty() ? "" : "\n", fault.build_output));
    }
  }

  Mark judge(const Commit& commit) {
    Results results;
    try {
      results = measure(commit);
    } catch (const Unmeasurable& fault) {
      return record(commit, Mark::skip, fault.reason);
    }
    Verdict verdict = look_for(regressions_, compare(good_, results, request_.rules));
    // One that is not clearly worse than the good end may still be clearly better than the bad.
    if (verdict == Verdict::inconclusive &&
        look_for(regressions_, compare(results, bad_, request_.rules)) == Verdict::regressed) {
      verdict = Verdict::unchanged;
    }
    if (verdict == Verdict::regressed) {
      first_bad_ = std::move(results);
      return record(commit, Mark::bad);
    }
    if (verdict == Verdict::unchanged) {
      goods_[commit.hash] = std::move(results);
      result_.before = commit;
      return record(commit, Mark::good);
    }
    return record(commit, Mark::skip,
                  verdict == Verdict::missing ? "a case fails, or is not measured."
                                              : "too noisy to tell; raise --repeats.");
  }

  /// The oldest suspect's parent. With merges, git may have known it to be good without asking.
  void find_commit_before() {
    const std::vector<std::string>& parents = result_.suspects.back().parents;
    if (parents.empty()) return;
    const Commit parent = worktree_.resolve(parents[0]);
    if (!goods_.contains(parent.hash)) {
      try {
        goods_.emplace(parent.hash, measure(parent));
        record(parent, Mark::good);
      } catch (const Unmeasurable& fault) {
        record(parent, Mark::skip, fault.reason);
        return;
      }
    }
    result_.before = parent;
  }

  BisectRequest request_;
  const BisectProgress& progress_;
  Worktree worktree_;
  std::optional<std::string> suite_text_;
  bool is_overlaying_ = false;
  std::set<fs::path> checkout_reads_;
  Regressions regressions_;
  Results good_;
  Results bad_;
  std::map<std::string, Results> goods_;
  Results first_bad_;
  BisectResult result_;
};

}  // namespace

bool BisectResult::is_undecided() const {
  return suspects.empty() &&
         std::ranges::count(comparison.cases, Gate::undecided, &CaseComparison::gate) != 0;
}

BisectResult bisect(const BisectRequest& request, const BisectProgress& progress) {
  return Bisection(request, progress).run();
}

}  // namespace peakmark
