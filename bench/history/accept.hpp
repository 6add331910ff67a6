#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "history/history.hpp"

namespace peakmark {

struct AcceptedNight {
  const Track* track;
  const Night* night;
  Acceptance acceptance;
};

/// In each track, takes the latest night that `night_words` names: "latest", or the start of a
/// commit, an id or a time. Stores an acceptance of it for the cases that match. Throws InputError.
std::vector<AcceptedNight> accept_night(const std::filesystem::path& folder, const History& history,
                                        const std::string& night_words,
                                        const std::string& case_words, const std::string& reason);

}  // namespace peakmark
