#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "analysis/compare.hpp"
#include "history/history.hpp"

namespace peakmark {

/// A night that has just been stored, among the others of its track.
struct StoredNight {
  std::string id;
  Track track;
  std::size_t night = 0;  ///< Into the track's nights.
  bool is_new_host = false;
  std::set<std::string> lost_ids;  ///< Of nights that left a file, and that no other speaks of.
  std::vector<std::string> warnings;

  [[nodiscard]] const Entry& entry() const;
};

struct NightName {
  std::string id;
  TrackName track;
  bool is_host_name = false;  ///< No --machine was given.
};

/// Finds the night's track and its place there, and stores it. Throws InputError.
[[nodiscard]] StoredNight store_night(const std::filesystem::path& history, const NightName& name,
                                      const Results& results, const Rules& rules);

}  // namespace peakmark
