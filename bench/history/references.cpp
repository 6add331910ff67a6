#include "history/references.hpp"

#include <algorithm>
#include <set>

#include "capture/errors.hpp"
#include "model/results_file.hpp"

namespace peakmark {
namespace {

void take_cases(const Track& track, const Entry& entry, const References& references,
                Results& results) {
  Results stored = read_results(entry.results_file);
  results.machine = stored.machine;
  for (CaseResult& result : stored.cases) {
    const auto index = track.case_indices.find(key_of(case_name_of(result)));
    if (index == track.case_indices.end() || references[index->second] != &entry) continue;
    result.machine = machine_of(stored, result);
    results.cases.push_back(std::move(result));
  }
}

std::optional<Reference> try_to_load(Track& track, const References& references,
                                     std::vector<std::string>& skipped) {
  const std::set<const Entry*> needed(references.begin(), references.end());
  Reference reference;
  for (Night& night : track.nights) {
    for (Entry& entry : night.entries) {
      if (!needed.contains(&entry)) continue;
      try {
        take_cases(track, entry, references, reference.results);
        reference.entries.push_back(&entry);
      } catch (const InputError& error) {
        skipped.push_back(std::string(error.what()) + " Another night takes its place.");
        entry.readings.clear();
        night.has_lost_entry = true;
        return std::nullopt;
      }
    }
  }
  return reference;
}

}  // namespace

References previous_references(const Track& track, std::size_t end) {
  References references(track.cases.size());
  for (std::size_t night = end; night-- > 0;) {
    for (const Entry& entry : track.nights[night].entries) {
      for (const Reading& reading : entry.readings) {
        if (references[reading.case_index] == nullptr) references[reading.case_index] = &entry;
      }
    }
    if (track.nights[night].is_complete()) break;
  }
  return references;
}

References baseline_references(const Track& track, std::size_t end) {
  std::vector<std::size_t> first_nights(track.cases.size());
  const std::vector<std::size_t> accepted = accepted_nights(track);
  for (std::size_t i = 0; i < accepted.size(); ++i) {
    const std::vector<std::size_t>& cases = track.acceptances[i].cases;
    const std::vector<std::size_t> before = first_nights;
    if (cases.empty()) std::ranges::fill(first_nights, accepted[i]);
    for (const std::size_t index : cases) first_nights[index] = accepted[i];
    if (accepted[i] == track.nights.size()) continue;
    for (const std::size_t index : failed_cases(track.nights[accepted[i]])) {
      first_nights[index] = std::min(first_nights[index], before[index]);
    }
  }
  References references(track.cases.size());
  for (std::size_t night = 0; night < end; ++night) {
    for (const Entry& entry : track.nights[night].entries) {
      for (const auto& [index, status, values] : entry.readings) {
        if (references[index] == nullptr && status == Status::ok && night >= first_nights[index]) {
          references[index] = &entry;
        }
      }
    }
  }
  return references;
}

std::vector<bool> baselines_in_doubt(const Track& track, const References& baselines,
                                     const std::vector<std::string>& lost_ids) {
  std::vector<std::string_view> first_ids(track.cases.size());
  for (const Acceptance& acceptance : track.acceptances) {
    if (acceptance.cases.empty()) std::ranges::fill(first_ids, acceptance.night);
    for (const std::size_t index : acceptance.cases) first_ids[index] = acceptance.night;
  }
  std::vector<bool> in_doubt(track.cases.size());
  for (std::size_t i = 0; i < in_doubt.size(); ++i) {
    in_doubt[i] = std::ranges::any_of(lost_ids, [&](const std::string& id) {
      return id >= first_ids[i] && (baselines[i] == nullptr || id < baselines[i]->id);
    });
  }
  return in_doubt;
}

std::vector<std::size_t> failed_cases(const Night& night) {
  std::vector<std::size_t> cases;
  for (const Entry& entry : night.entries) {
    for (const auto& [index, status, values] : entry.readings) {
      if (status != Status::ok && status != Status::skipped) cases.push_back(index);
    }
  }
  return cases;
}

Reference load_reference(Track& track, std::size_t end,
                         References (*choose)(const Track&, std::size_t),
                         const std::function<bool(const CaseName&)>& is_wanted,
                         std::vector<std::string>& skipped) {
  while (true) {
    References references = choose(track, end);
    for (std::size_t i = 0; i < references.size(); ++i) {
      if (!is_wanted(track.cases[i])) references[i] = nullptr;
    }
    if (std::optional<Reference> reference = try_to_load(track, references, skipped)) {
      return std::move(*reference);
    }
  }
}

std::vector<std::size_t> accepted_nights(const Track& track) {
  std::map<std::string_view, std::size_t> night_of;
  for (std::size_t night = 0; night < track.nights.size(); ++night) {
    for (const Entry& entry : track.nights[night].entries) night_of[entry.id] = night;
  }
  std::vector<std::size_t> nights;
  for (const Acceptance& acceptance : track.acceptances) {
    const auto found = night_of.lower_bound(acceptance.night);
    nights.push_back(found == night_of.end() ? track.nights.size() : found->second);
  }
  return nights;
}

}  // namespace peakmark
