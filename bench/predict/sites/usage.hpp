// What sites held in one run, alone and together.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/results.hpp"
#include "predict/laws/term.hpp"
#include "predict/sites/site_names.hpp"

namespace peakmark::forecast {

/// The use that one site, or several taken as one, made of one kind of memory in one run.
struct Usage {
  double bytes = 0;          ///< Its highest. For several sites, at most this.
  double certain_bytes = 0;  ///< And at least this.
  double bytes_at_peak = 0;
  double allocations = 0;
  double allocated_bytes = 0;
  std::optional<Lifetime> lifetime;

  /// Whether it is known to have held all its bytes at that tick.
  [[nodiscard]] bool is_full_at(std::int64_t tick) const {
    return lifetime && lifetime->peak_tick <= tick && tick < lifetime->fall_tick;
  }
  /// Whether it may have held any from the first tick up to the second.
  [[nodiscard]] bool may_live_during(std::int64_t from_tick, std::int64_t to_tick) const {
    return bytes > 0 &&
           (!lifetime || (lifetime->first_tick < to_tick && from_tick < lifetime->end_tick));
  }
};

struct RunSite {
  SiteKey key = SiteNames::kUnknown;
  Usage usage;
  /// Of the total at its peak, what belongs to sites that were not at theirs.
  double unexplained_bytes = 0;
};

/// One kind of memory in one run. Its processes' ticks follow each other, since a peak is that of
/// one process: sites of two processes never add.
struct RunSites {
  Point at{};
  double peak_bytes = 0;
  bool has_stacks = false;
  bool has_lifetimes = false;
  std::vector<RunSite> sites;
};

/// `table` is the place of the result's stacks in `names`.
[[nodiscard]] RunSites sites_of_run(const CaseResult& result, Memory memory, const SiteNames& names,
                                    std::size_t table);

/// Several sites of one run as one.
[[nodiscard]] Usage combined_usage(std::span<const RunSite* const> members);

/// Sums of weights that each last for a stretch of ticks.
class Coverage {
 public:
  struct Stretch {
    std::int64_t from_tick;
    std::int64_t to_tick;
    double weight;
  };

  explicit Coverage(const std::vector<Stretch>& stretches);
  [[nodiscard]] double at(std::int64_t tick) const;

 private:
  std::vector<std::pair<std::int64_t, double>> sums_;
};

}  // namespace peakmark::forecast
