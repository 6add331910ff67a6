#pragma once

#include <functional>
#include <vector>

#include "history/history.hpp"

// Which stored figures a new night is compared with.

namespace peakmark {

/// For each of a track's cases, the entry that holds its reference, or null.
using References = std::vector<const Entry*>;

struct Reference {
  Results results;
  std::vector<const Entry*> entries;  ///< Where its cases come from, oldest first.
};

/// The night before `nights[end]`. Where shards of it were lost, earlier nights fill in.
[[nodiscard]] References previous_references(const Track& track, std::size_t end);

/// For each case, the first night before `nights[end]` in which it was ok, counting from the night
/// that was last accepted for it. Accepting a night in which it failed does not move it forward.
[[nodiscard]] References baseline_references(const Track& track, std::size_t end);

/// The cases whose baseline may have been in one of the night files, given by their ids, that could
/// not be read.
[[nodiscard]] std::vector<bool> baselines_in_doubt(const Track& track, const References& baselines,
                                                   const std::vector<std::string>& lost_ids);

/// The cases that ran in a night and were not ok.
[[nodiscard]] std::vector<std::size_t> failed_cases(const Night& night);

/// Loads the references into one set of results, to compare `nights[end]` with. Only cases that are
/// `wanted` are kept. A results file that cannot be read is added to `skipped` and its entry is
/// emptied, so that the next best night takes its place.
[[nodiscard]] Reference load_reference(Track& track, std::size_t end,
                                       References (*choose)(const Track&, std::size_t),
                                       const std::function<bool(const CaseName&)>& is_wanted,
                                       std::vector<std::string>& skipped);

/// For each acceptance, its night, or the next if that one is gone; nights.size() if there is none.
[[nodiscard]] std::vector<std::size_t> accepted_nights(const Track& track);

}  // namespace peakmark
