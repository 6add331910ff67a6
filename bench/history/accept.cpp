#include "history/accept.hpp"

#include <fmt/format.h>

#include <set>

#include "history/history_files.hpp"
#include "suite/complaints.hpp"

namespace peakmark {
namespace {

const Night* find_night(const Track& track, const std::string& words) {
  constexpr std::size_t kShortestCommit = 4;
  constexpr std::size_t kShortestTime = 9;  // More than digits, so never the start of a commit.
  if (words == "latest") return &track.nights.back();
  const Night* found = nullptr;
  std::set<std::string> commits;
  for (const Night& night : track.nights) {
    for (const Entry& entry : night.entries) {
      if (words.size() >= kShortestTime &&
          (entry.id.starts_with(words) || entry.started_at.starts_with(words))) {
        found = &night;
      }
      if (words.size() >= kShortestCommit && entry.git && entry.git->commit.starts_with(words)) {
        found = &night;
        commits.insert(entry.git->commit);
      }
    }
  }
  if (commits.size() > 1) {
    throw InputError(fmt::format("Several commits start with {}. Give more digits.", words));
  }
  return found;
}

}  // namespace

std::vector<AcceptedNight> accept_night(const std::filesystem::path& folder, const History& history,
                                        const std::string& night_words,
                                        const std::string& case_words, const std::string& reason) {
  if (reason.find_first_not_of(" \t\n") == std::string::npos) {
    reject("", "Say why with --reason, for those who read the history later.");
  }
  std::vector<AcceptedNight> accepted;
  for (const Track& track : history.tracks) {
    const Night* const night = find_night(track, night_words);
    if (night == nullptr) continue;
    Acceptance made{new_id(), next_sequence(track), night->first().id, reason};
    for (std::size_t index = 0; !case_words.empty() && index < track.cases.size(); ++index) {
      if (track.cases[index].matches(case_words)) made.cases.push_back(index);
    }
    if (case_words.empty() || !made.cases.empty()) accepted.push_back({&track, night, made});
  }
  if (accepted.empty()) {
    reject("--accept", fmt::format("No night matches '{}'. Give 'latest', or the date, the id or "
                                   "the commit of a night that was measured.",
                                   night_words));
  }
  for (const AcceptedNight& one : accepted) store_acceptance(folder, *one.track, one.acceptance);
  return accepted;
}

}  // namespace peakmark
