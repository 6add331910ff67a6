#include "history/verdict.hpp"

#include <algorithm>

#include "history/baselines.hpp"
#include "history/readings.hpp"
#include "history/references.hpp"
#include "model/summary.hpp"

namespace peakmark {
namespace {

using Recipes = std::vector<Recipe>;

Recipe whole(const Source& source) { return {source, source, source}; }

Recipe baseline_recipe(const Source& first, const std::map<std::string, Held>& gated) {
  Recipe recipe = whole(first);
  for (const auto& [name, held] : gated) recipe.figures[name] = held.source;
  if (gated.contains(metric::kPeakHeap)) recipe.main = gated.at(metric::kPeakHeap).source;
  const auto resident = std::ranges::find_if(gated, [](const auto& figure) {
    return depends_on_machine(figure_named(figure.first).metric);
  });
  recipe.resident = resident != gated.end() ? resident->second.source : recipe.main;
  return recipe;
}

/// Where the systems take turns, as hosted runners do, last night's RSS could never be judged.
Recipe previous_recipe(const Source& previous, const Recipe* baseline, const System& system) {
  Recipe recipe = whole(previous);
  if (baseline != nullptr && previous.reading->status == Status::ok &&
      !previous.entry->system.is_like(system) && baseline->resident.entry->system.is_like(system)) {
    recipe.resident = baseline->resident;
  }
  return recipe;
}

std::set<const Reading*> readings_in(const Recipes& recipes) {
  std::set<const Reading*> readings;
  for (const Recipe& recipe : recipes) {
    for (const Source& source : recipe.sources()) readings.insert(source.reading);
  }
  return readings;
}

/// Shards that keep their own copies of the history all get the same sequence.
bool was_seen_whole(const Night& night) {
  return std::ranges::count(night.entries, night.entries.back().sequence, &Entry::sequence) == 1;
}

class Judge {
 public:
  Judge(const Tonight& tonight, const Results& results, const Rules& rules)
      : tonight_(tonight), results_(results), rules_(rules) {
    for (const Reading& reading : entry_.readings) own_[reading.case_index] = &reading;
  }

  void add_case(std::size_t index) {
    const std::optional<Source> previous = baselines_.previous(index);
    const std::optional<Source> first = baselines_.first(index);
    const Reading* const own = own_.contains(index) ? own_.at(index) : nullptr;
    if (first) {
      const std::vector<Tolerance> tolerances =
          tolerances_for(track_, own != nullptr ? *own : *first->reading, rules_.tolerances);
      const std::map<std::string, Held> gated = baselines_.gated(index, tolerances, entry_);
      baseline_.push_back(baseline_recipe(*first, gated));
      if (own != nullptr) note_unsettled({tonight_.night, &entry_, own}, gated, tolerances);
    }
    if (previous) {
      previous_.push_back(
          previous_recipe(*previous, first ? &baseline_.back() : nullptr, entry_.system));
    }
    if (own != nullptr) {
      verdict_.missing_nights.merge(baselines_.missing_nights(index, tonight_.lost_ids));
    }
  }

  NightVerdict conclude() {
    compare_with_stored();
    if (results_.shard) check_whole_night();
    if (!verdict_.missing_nights.empty() || !verdict_.unsettled.empty()) worsen(Gate::undecided);
    return std::move(verdict_);
  }

 private:
  void worsen(Gate gate) { verdict_.gate = std::max(verdict_.gate, gate); }

  [[nodiscard]] bool has_measured() const {
    return std::ranges::any_of(results_.cases, [](const CaseResult& result) {
      return !values_of(result, metric::kPeakRss).empty();
    });
  }

  /// compare() does not judge these, and a new kernel must not turn a red night green.
  void note_unsettled(const Source& own, const std::map<std::string, Held>& gated,
                      const std::vector<Tolerance>& tolerances) {
    for (const auto& [name, held] : gated) {
      const MetricKey figure = figure_named(name);
      const Thresholds thresholds = thresholds_for(figure, tolerances);
      if (!held.is_exceeded || !depends_on_machine(figure.metric) ||
          thresholds.is_for_any_machine || held.source.entry->system.is_like(entry_.system)) {
        continue;
      }
      const double level = held.source.median_of(name).value();
      if (own.median_of(name) > level + thresholds.floor_at(level)) {
        verdict_.unsettled.push_back(case_label(track_.cases[own.reading->case_index]) + ": " +
                                     name);
      }
    }
  }

  void compare_with_stored() {
    Recipes all = previous_;
    all.insert(all.end(), baseline_.begin(), baseline_.end());
    const StoredCases stored(track_, all, entry_, results_.machine, verdict_.warnings);
    const auto check = [&](NightCheck::Against against, const Recipes& recipes) {
      if (recipes.empty() && against != NightCheck::Against::nothing) return;
      NightCheck& made = verdict_.checks.emplace_back(
          NightCheck{.against = against, .base = stored.results_of(recipes)});
      for (const Recipe& recipe : recipes) {
        made.nights.insert({recipe.main.night, recipe.resident.night});
      }
      // Against the baseline, something must be judged. A first night must have measured something.
      Rules rules = rules_;
      rules.is_part_of_a_gate = against == NightCheck::Against::previous ||
                                (against == NightCheck::Against::nothing && has_measured());
      made.comparison = compare(made.base, results_, rules);
      worsen(made.comparison.gate);
    };
    if (all.empty()) return check(NightCheck::Against::nothing, all);
    if (readings_in(previous_) == readings_in(baseline_) &&
        readings_in(baseline_).size() == baseline_.size()) {
      return check(NightCheck::Against::both, baseline_);
    }
    check(NightCheck::Against::previous, previous_);
    check(NightCheck::Against::baseline, baseline_);
  }

  /// The shard that completes a night checks it. If none could, the next night's first shard does.
  void check_whole_night() {
    std::size_t night = tonight_.night;
    if (!track_.nights[night].is_complete()) {
      if (entry_.shard != 1 || night == 0) return;
      const Night& before = track_.nights[--night];
      if (!before.is_complete() || was_seen_whole(before)) return;
    }
    Recipes recipes;
    for (const Entry& entry : track_.nights[night].entries) {
      for (const Reading& reading : entry.readings) {
        recipes.push_back(whole({night, &entry, &reading}));
      }
    }
    const Entry& first = track_.nights[night].first();
    const StoredCases stored(track_, recipes, first, results_.machine, verdict_.warnings);
    verdict_.whole_night = WholeNight{night, check_assertions(stored.results_of(recipes))};
    worsen(gate_of(verdict_.whole_night->assertions));
  }

  const Tonight& tonight_;
  const Results& results_;
  const Rules& rules_;
  const Track& track_ = tonight_.track;
  const Entry& entry_ = tonight_.entry();
  const Baselines baselines_{track_, tonight_.night};
  std::map<std::size_t, const Reading*> own_;  ///< By case.
  Recipes previous_;
  Recipes baseline_;
  NightVerdict verdict_;
};

}  // namespace

NightVerdict judge_night(const Tonight& tonight, const Results& results,
                         const std::function<bool(const CaseName&)>& is_wanted,
                         const Rules& rules) {
  Judge judge(tonight, results, rules);
  for (std::size_t index = 0; index < tonight.track.cases.size(); ++index) {
    if (is_wanted(tonight.track.cases[index])) judge.add_case(index);
  }
  return judge.conclude();
}

}  // namespace peakmark
