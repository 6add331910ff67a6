#pragma once

#include <array>
#include <limits>
#include <optional>
#include <vector>

#include "model/growth.hpp"
#include "model/results.hpp"

namespace peakmark {

enum class Split { thread, process };
constexpr auto names_of(Split) { return std::array{"thread", "process"}; }

inline constexpr double kLatestSeconds = std::numeric_limits<double>::infinity();

/// Which sites people ask for: by default, those at the peak.
struct SiteChoice {
  std::optional<double> from_seconds;  ///< With this, what each gained since then.
  std::optional<double> at_seconds;
  std::optional<Split> split;

  [[nodiscard]] bool is_default() const { return !at_seconds && !split; }
};

struct ChosenSite {
  int pid = 0;
  /// Its `bytes_at_peak` are the chosen bytes, which are negative for a loss. The rest is of the
  /// whole run.
  Site site;
};

/// Largest first, and at most `top` of them; 0 means all. A choice of times needs a timelapse, and
/// gives the sites of all processes.
[[nodiscard]] std::vector<ChosenSite> chosen_sites(const Profile& profile, const SiteChoice& choice,
                                                   std::size_t top = 0);

/// The time of the recorded moment that stands for the one that was asked for.
[[nodiscard]] double recorded_seconds(const Profile& profile, double asked_seconds);

/// The leak suspects up to the chosen time, or between the two.
[[nodiscard]] std::vector<GrowingSite> growing_sites(const CaseResult& result,
                                                     const SiteChoice& choice);

}  // namespace peakmark
