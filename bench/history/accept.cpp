#include "history/accept.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"

namespace peakmark {

std::optional<std::size_t> find_night(const Track& track, const std::string& words) {
  constexpr std::size_t kShortestCommit = 4;
  constexpr std::size_t kShortestTime = 9;  // More than digits, so never the start of a commit.
  if (words == "latest" && !track.nights.empty()) return track.nights.size() - 1;
  std::optional<std::size_t> found;
  std::set<std::string> commits;
  for (std::size_t night = 0; night < track.nights.size(); ++night) {
    for (const Entry& entry : track.nights[night].entries) {
      if (words.size() >= kShortestTime &&
          (entry.id.starts_with(words) || entry.started_at.starts_with(words))) {
        found = night;
      }
      if (words.size() >= kShortestCommit && entry.git && entry.git->commit.starts_with(words)) {
        found = night;
        commits.insert(entry.git->commit);
      }
    }
  }
  if (commits.size() > 1) {
    throw InputError(fmt::format("Several commits start with {}. Give more digits.", words));
  }
  return found;
}

std::optional<Acceptance> acceptance_of(const Track& track, const Night& night,
                                        const std::string& case_words, const std::string& reason) {
  Acceptance acceptance{new_id(), next_sequence(track), night.first().id, reason};
  if (case_words.empty()) return acceptance;
  for (std::size_t index = 0; index < track.cases.size(); ++index) {
    if (matches(track.cases[index], case_words)) acceptance.cases.push_back(index);
  }
  if (acceptance.cases.empty()) return std::nullopt;
  return acceptance;
}

}  // namespace peakmark
