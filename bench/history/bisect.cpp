#include "history/bisect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "history/commit_meter.hpp"
#include "history/history.hpp"

namespace peakmark {
namespace {

/// What got worse between the two ends: for each case its figures, or none if it began to fail.
using Symptoms = std::map<std::string, std::vector<MetricKey>>;

std::string key_of(const CaseComparison& result) {
  return key_of(CaseName{result.name, result.params, result.allocator});
}

bool is_ok(const std::optional<Outcome>& outcome) {
  return outcome && outcome->status == Status::ok;
}

Symptoms symptoms_in(const Comparison& comparison) {
  Symptoms symptoms;
  for (const CaseComparison& result : comparison.cases) {
    if (result.verdict != Verdict::regressed) continue;
    std::vector<MetricKey>& figures = symptoms[key_of(result)];
    for (const MetricComparison& metric : result.metrics) {
      if (metric.gate == Gate::failed && metric.verdict == Verdict::regressed) {
        figures.push_back(metric.key);
      }
    }
    // One wrong mark ruins a bisection, so noisy figures count only if no exact one moved.
    const auto is_noisy = [](const MetricKey& name) { return !is_counted_exactly(name.metric); };
    if (!std::ranges::all_of(figures, is_noisy)) std::erase_if(figures, is_noisy);
  }
  return symptoms;
}

/// `regressed` if any symptom shows, `unchanged` if none does, and `missing` if one cannot be seen.
Verdict look_for(const Symptoms& symptoms, const Comparison& comparison) {
  Verdict verdict = Verdict::unchanged;
  const auto note = [&](Verdict doubt) { verdict = std::max(verdict, doubt); };
  for (const CaseComparison& result : comparison.cases) {
    const auto symptom = symptoms.find(key_of(result));
    if (symptom == symptoms.end()) continue;
    const std::vector<MetricKey>& figures = symptom->second;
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
  Bisection(const BisectRequest& request, const BisectProgress& progress)
      : request_(request), progress_(progress) {}

  BisectResult run() {
    const Commit good = worktree_.resolve(request_.good);
    const Commit bad = worktree_.resolve(request_.bad);
    check_range(worktree_, good, bad);
    compare_ends(good, bad);
    if (symptoms_.empty()) try_overlaying(good, bad);
    if (symptoms_.empty()) return std::move(result_);
    result_.checkout_reads.clear();

    for (Results* end : {&good_, &bad_}) {
      std::erase_if(end->cases, [&](const CaseResult& c) { return !is_wanted(case_name_of(c)); });
    }
    goods_ = {{good.hash, good_}};
    first_bad_ = bad_;
    result_.suspects = git_bisect(worktree_, good, bad, [&](const Commit& c) { return judge(c); });
    find_commit_before();
    result_.comparison = compare(goods_.at(result_.before.hash), first_bad_, request_.rules);
    return std::move(result_);
  }

 private:
  void compare_ends(const Commit& good, const Commit& bad) {
    measure_end(bad, Mark::bad, "--bad", bad_);
    measure_end(good, Mark::good, "--good", good_);
    result_.before = good;
    result_.comparison = compare(good_, bad_, request_.rules);
    symptoms_ = symptoms_in(result_.comparison);
  }

  /// Code that the job loads from the user's checkout is the same at both ends.
  void try_overlaying(const Commit& good, const Commit& bad) {
    result_.checkout_reads = meter_.take_checkout_reads();
    if (result_.checkout_reads.empty() || !meter_.start_overlaying()) return;
    progress_.on_overlay(result_.checkout_reads.front());
    const BisectResult plain = result_;
    result_.steps.clear();
    compare_ends(good, bad);
    result_.checkout_reads = meter_.take_checkout_reads();
    // The job may need an untracked file that the overlay hides.
    const auto has_run_well = [](const CaseResult& result) { return is_ok(result.outcome); };
    if (symptoms_.empty() && !std::ranges::all_of(good_.cases, has_run_well)) result_ = plain;
  }

  [[nodiscard]] bool is_wanted(const CaseName& name) const {
    return symptoms_.empty() ? matches(name, request_.case_words)
                             : symptoms_.contains(key_of(name));
  }

  Results measure(const Commit& commit) {
    progress_.on_start(commit);
    return meter_.measure(commit, [&](const CaseName& name) { return is_wanted(name); });
  }

  Mark record(const Commit& commit, Mark mark, std::string reason = "") {
    progress_.on_step(result_.steps.emplace_back(BisectStep{commit, mark, std::move(reason)}));
    return mark;
  }

  void measure_end(const Commit& commit, Mark mark, std::string_view flag, Results& results) {
    try {
      results = measure(commit);
    } catch (const Unmeasurable& fault) {
      throw InputError(fmt::format("{} {:.10} cannot be measured: {}{}{}", flag, commit.hash,
                                   fault.what(), fault.output.empty() ? "" : "\n", fault.output));
    }
    record(commit, mark);
  }

  Mark judge(const Commit& commit) {
    Results results;
    try {
      results = measure(commit);
    } catch (const Unmeasurable& fault) {
      return record(commit, Mark::skip, fault.what());
    }
    Verdict verdict = look_for(symptoms_, compare(good_, results, request_.rules));
    // One that is not clearly worse than the good end may still be clearly better than the bad.
    if (verdict == Verdict::inconclusive &&
        look_for(symptoms_, compare(results, bad_, request_.rules)) == Verdict::regressed) {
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
    const std::string parents = worktree_.git(
        {"log", "-1", "--no-show-signature", "--format=%P", result_.suspects.back().hash, "--"});
    if (parents.empty()) return;
    const Commit parent = worktree_.resolve(parents.substr(0, parents.find(' ')));
    if (!goods_.contains(parent.hash)) {
      try {
        goods_.emplace(parent.hash, measure(parent));
        record(parent, Mark::good);
      } catch (const Unmeasurable& fault) {
        record(parent, Mark::skip, fault.what());
        return;
      }
    }
    result_.before = parent;
  }

  const BisectRequest& request_;
  const BisectProgress& progress_;
  Worktree worktree_;
  CommitMeter meter_{worktree_, request_.target, request_.build, request_.build_timeout_seconds};
  Symptoms symptoms_;
  Results good_;
  Results bad_;
  std::map<std::string, Results> goods_;
  Results first_bad_;
  BisectResult result_;
};

}  // namespace

BisectResult bisect(const BisectRequest& request, const BisectProgress& progress) {
  return Bisection(request, progress).run();
}

}  // namespace peakmark
