#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/thresholds.hpp"
#include "history/history.hpp"

// Which stored nights a night is held to. It all comes from the night files.

namespace peakmark {

/// A case in one night.
struct CaseInNight {
  std::size_t night = 0;  ///< Into Track::nights.
  const Entry* entry = nullptr;
  const Reading* reading = nullptr;

  bool operator==(const CaseInNight&) const = default;
  /// Empty if it was not measured.
  [[nodiscard]] std::optional<double> median_of(const std::string& figure) const;
};

/// One figure's baseline.
struct MetricBaseline {
  CaseInNight source;
  CaseInNight witness;       ///< The other night of the improvement that set it, or else `source`.
  bool is_exceeded = false;  ///< By the last night that was held to it.
};

/// It points into the track, which must stay as it is.
class Baselines {
 public:
  /// What the nights before `nights[tonight]` give, with that night too if `has_tonight`.
  /// `nights.size()` stands for a night that is yet to come.
  Baselines(const Track& track, std::size_t tonight, bool has_tonight = false);

  /// The case in the night before. Where shards of that were lost, earlier nights fill in.
  [[nodiscard]] std::optional<CaseInNight> previous(std::size_t case_index) const {
    return cases_[case_index].previous;
  }

  /// The first night in which the case was ok, counting from the one that was last accepted for it.
  [[nodiscard]] std::optional<CaseInNight> first(std::size_t case_index) const;

  /// The Level that the nights from first() on have come to, of those in which the figure meant
  /// what it does in `tonight`. RSS and time have one for each system: this is that of `tonight`'s,
  /// or of the latest other if it has none.
  [[nodiscard]] std::optional<MetricBaseline> baseline_of(std::size_t case_index,
                                                          const MetricKey& figure,
                                                          const Thresholds& thresholds,
                                                          const Entry& tonight) const;

  /// The baseline of each figure that the tolerances put in the gate, by its name.
  [[nodiscard]] std::map<std::string, MetricBaseline> gated(
      std::size_t case_index, const std::vector<Tolerance>& tolerances, const Entry& tonight) const;

  /// The ids of the nights that are gone, and may have decided the case's baseline. `lost_ids` are
  /// those of which some file is left.
  [[nodiscard]] std::set<std::string> missing_nights(std::size_t case_index,
                                                     const std::set<std::string>& lost_ids) const;

 private:
  struct Case {
    std::size_t start = 0;  ///< Into `nights_`.
    const Acceptance* acceptance = nullptr;
    std::vector<CaseInNight> sources;  ///< From `start` on, where it was ok.
    std::optional<CaseInNight> previous;
  };

  void apply_acceptances();

  const Track& track_;
  std::map<std::string, std::size_t> nights_by_id_;
  std::vector<std::size_t> nights_;  ///< Those that count, in order.
  std::set<std::string> metrics_;    ///< All that they have.
  std::vector<Case> cases_;
};

/// For each acceptance, its night, or the next if that one is gone; nights.size() if there is none.
[[nodiscard]] std::vector<std::size_t> accepted_nights(const Track& track);

}  // namespace peakmark
