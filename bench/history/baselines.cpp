#include "history/baselines.hpp"

#include <algorithm>
#include <cmath>

#include "history/level.hpp"
#include "history/readings.hpp"
#include "model/idle_passes.hpp"

namespace peakmark {
namespace {

/// A date may be wrong, so it never puts a night before the first baseline: a backdated night is
/// held to that one, and counts only for others like it, unless someone accepted it.
std::vector<std::size_t> nights_before(const Track& track, std::size_t tonight) {
  const auto is_backdated = [&](std::size_t night) {
    return night < track.nights.size() && track.nights[night].is_backdated;
  };
  const auto is_dirty = [&](std::size_t night) {
    const std::optional<GitState>& git = track.nights[night].first().git;
    return git && git->is_dirty;
  };
  // A series whose checkouts are otherwise clean is not held to someone's uncommitted experiment.
  const auto is_experiment = [&](std::size_t night) {
    return is_dirty(night) && !is_dirty(0) && !(tonight < track.nights.size() && is_dirty(tonight));
  };
  const std::vector<std::size_t> accepted = accepted_nights(track);
  std::vector<std::size_t> nights;
  if (is_backdated(tonight)) {
    std::size_t first = tonight;
    while (is_backdated(first)) ++first;
    if (first < track.nights.size()) nights.push_back(first);
  }
  for (std::size_t night = 0; night < tonight; ++night) {
    const bool counts = (!is_backdated(night) || is_backdated(tonight)) && !is_experiment(night);
    if (counts || std::ranges::count(accepted, night) != 0) {
      nights.push_back(night);
    }
  }
  return nights;
}

/// A job that lost a child, or that found its work done, takes less and has not improved.
bool may_lack_work(const Reading& reading, const Reading& first) {
  const bool is_setup_known = !first.has_setup || first.setup_digest != 0;
  const bool has_new_setup =
      is_setup_known && is_new_setup(reading.setup_digest, first.setup_digest);
  return (reading.has_killed_child && !first.has_killed_child) ||
         (first.has_idle_passes && !reading.has_idle_passes && !has_new_setup);
}

std::size_t column_of(const Entry& entry, const std::string& figure) {
  return std::ranges::find(entry.metrics, figure) - entry.metrics.begin();
}

}  // namespace

std::optional<double> CaseInNight::median_of(const std::string& figure) const {
  const std::size_t column = column_of(*entry, figure);
  if (column == reading->values.size() || std::isnan(reading->values[column])) return std::nullopt;
  return reading->values[column];
}

Baselines::Baselines(const Track& track, std::size_t tonight, bool has_tonight)
    : track_(track),
      nights_by_id_(nights_by_id(track)),
      nights_(nights_before(track, tonight)),
      cases_(track.cases.size()) {
  if (has_tonight) nights_.push_back(tonight);
  apply_acceptances();
  std::size_t last_whole = 0;
  for (std::size_t i = 0; i < nights_.size(); ++i) {
    if (track.nights[nights_[i]].is_complete()) last_whole = i;
  }
  for (std::size_t i = 0; i < nights_.size(); ++i) {
    for (const Entry& entry : track.nights[nights_[i]].entries) {
      metrics_.insert(entry.metrics.begin(), entry.metrics.end());
      for (const Reading& reading : entry.readings) {
        Case& known = cases_[reading.case_index];
        const CaseInNight source{nights_[i], &entry, &reading};
        if (i >= last_whole) known.previous = source;
        if (i >= known.start && reading.status == Status::ok) known.sources.push_back(source);
      }
    }
  }
}

void Baselines::apply_acceptances() {
  const std::vector<std::size_t> accepted = accepted_nights(track_);
  for (std::size_t i = 0; i < accepted.size(); ++i) {
    const Acceptance& acceptance = track_.acceptances[i];
    const std::size_t start = std::ranges::find(nights_, accepted[i]) - nights_.begin();
    const bool is_ahead = start == nights_.size();
    // What was accepted of a later commit says nothing of this one.
    if (is_ahead && nights_by_id_.contains(acceptance.night)) continue;
    const std::vector<std::size_t> failed =
        is_ahead ? std::vector<std::size_t>() : track_.nights[accepted[i]].failed_cases();
    for (std::size_t index = 0; index < cases_.size(); ++index) {
      Case& known = cases_[index];
      if (!acceptance.is_for(index)) continue;
      if (start > known.start && std::ranges::count(failed, index) != 0) continue;
      known.acceptance = &acceptance;
      known.start = start;
    }
  }
}

std::optional<CaseInNight> Baselines::first(std::size_t case_index) const {
  const std::vector<CaseInNight>& sources = cases_[case_index].sources;
  return sources.empty() ? std::nullopt : std::optional(sources.front());
}

std::optional<MetricBaseline> Baselines::baseline_of(std::size_t case_index,
                                                     const MetricKey& figure,
                                                     const Thresholds& thresholds,
                                                     const Entry& tonight) const {
  const std::vector<CaseInNight>& sources = cases_[case_index].sources;
  const std::string name = text_of(figure);
  const int definition = tonight.definition_of(figure.metric);
  const auto now = std::ranges::find(tonight.readings, case_index, &Reading::case_index);
  const bool is_bundled = now != tonight.readings.end() && now->has_bundled_heap == true;
  const bool is_per_system = depends_on_machine(figure.metric) && !thresholds.is_for_any_machine;
  std::vector<Level> levels;  // The one that was used last is last.
  const auto level_of = [&](const Entry& entry) {
    return std::ranges::find_if(levels, [&](const Level& level) {
      return !is_per_system || sources[level.position()].entry->system.is_like(entry.system);
    });
  };
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const Entry& entry = *sources[i].entry;
    const std::optional<double> median = sources[i].median_of(name);
    if (!median || entry.definition_of(figure.metric) != definition) continue;
    if (has_widened(figure.metric, sources[i].reading->has_bundled_heap, is_bundled)) continue;
    if (!levels.empty() && may_lack_work(*sources[i].reading, *sources[0].reading)) continue;
    const std::vector<float>& ranges = sources[i].reading->ranges;
    const Level::Point point{i, *median, ranges.empty() ? 0 : ranges[column_of(entry, name)],
                             entry.follows && !nights_by_id_.contains(*entry.follows)};
    if (const auto level = level_of(entry); level != levels.end()) {
      level->add(point);
      std::rotate(level, level + 1, levels.end());
      continue;
    }
    // A new system may start higher only if nothing was wrong before, and the heap can vouch for
    // it.
    if (levels.empty() || !levels.back().is_exceeded_by(*median) ||
        (!levels.back().is_exceeded_now() && sources[i].median_of(metric::kPeakHeap))) {
      levels.emplace_back(thresholds, point);
    }
  }
  if (levels.empty()) return std::nullopt;
  const auto own = level_of(tonight);
  const Level& level = own != levels.end() ? *own : levels.back();
  return MetricBaseline{sources[level.position()], sources[level.witness_position()],
                        level.is_exceeded_now()};
}

std::map<std::string, MetricBaseline> Baselines::gated(std::size_t case_index,
                                                       const std::vector<Tolerance>& tolerances,
                                                       const Entry& tonight) const {
  std::map<std::string, MetricBaseline> baselines;
  for (const std::string& name : metrics_) {
    const MetricKey figure = metric_key_of(name);
    const Thresholds thresholds = thresholds_for(figure, tolerances);
    if (!thresholds.is_gated) continue;
    if (const auto found = baseline_of(case_index, figure, thresholds, tonight))
      baselines[name] = *found;
  }
  return baselines;
}

std::set<std::string> Baselines::missing_nights(std::size_t case_index,
                                                const std::set<std::string>& lost_ids) const {
  const Case& known = cases_[case_index];
  const Acceptance none;
  const Acceptance& acceptance = known.acceptance != nullptr ? *known.acceptance : none;
  std::set<std::string> ids;
  if (known.acceptance != nullptr) ids.insert(acceptance.night);
  for (std::size_t i = known.start; i < nights_.size(); ++i) {
    for (const Entry& entry : track_.nights[nights_[i]].entries) {
      if (entry.sequence <= acceptance.sequence) continue;
      const auto is_case = [&](std::size_t one) {
        return entry.readings[one].case_index == case_index;
      };
      for (const auto& [id, cases] : entry.rests_on) {
        if (!nights_by_id_.contains(id) && std::ranges::any_of(cases, is_case)) ids.insert(id);
      }
    }
  }
  // Where no later night says what it rested on, the time is all there is to go by.
  for (const std::string& id : lost_ids) {
    if (id >= acceptance.night && (known.sources.empty() || id < known.sources[0].entry->id)) {
      ids.insert(id);
    }
  }
  std::erase_if(ids, [&](const std::string& id) { return nights_by_id_.contains(id); });
  return ids;
}

std::vector<std::size_t> accepted_nights(const Track& track) {
  const std::map<std::string, std::size_t> night_of = nights_by_id(track);
  std::vector<std::size_t> nights;
  for (const Acceptance& acceptance : track.acceptances) {
    const auto found = night_of.lower_bound(acceptance.night);
    nights.push_back(found == night_of.end() ? track.nights.size() : found->second);
  }
  return nights;
}

}  // namespace peakmark
