#pragma once

#include <optional>
#include <string>

#include "history/history.hpp"

namespace peakmark {

/// The latest night that `words` names: "latest", or the start of a commit, an id or a time.
/// Throws InputError if they fit several commits.
[[nodiscard]] std::optional<std::size_t> find_night(const Track& track, const std::string& words);

/// For the cases that match, or for all if there are no words. Empty if none matches.
[[nodiscard]] std::optional<Acceptance> acceptance_of(const Track& track, const Night& night,
                                                      const std::string& case_words,
                                                      const std::string& reason);

}  // namespace peakmark
