#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "predict/resident/resident_model.hpp"

namespace peakmark::forecast {

/// The growth of a footprint, by the user's lines and by what no line holds. A line has the laws of
/// its lawful sites, and as much of the trend as its resident bytes show that they leave.
class GrowingLines {
 public:
  struct Line {
    SiteKey key = SiteNames::kUnknown;  ///< Of one of its stacks.
    Holding kind = Holding::line;
    int processes = 1;
    double share_of_trend = 0;
  };

  /// `names` must outlive it.
  GrowingLines(std::shared_ptr<const ResidentModel> model, const SiteNames& names);

  [[nodiscard]] const std::vector<Line>& lines() const { return lines_; }
  [[nodiscard]] std::vector<double> bytes_at(const Point& point) const;
  /// Of each line, as it is near the point.
  [[nodiscard]] std::vector<Curve> laws_at(const Point& point) const;

 private:
  std::size_t place_of(SiteKey key, Holding kind);
  void share_out_trend();

  std::shared_ptr<const ResidentModel> model_;
  const SiteNames& names_;
  std::vector<Line> lines_;
  std::map<std::pair<Holding, std::uint32_t>, std::size_t> places_;
  std::vector<std::size_t> line_of_site_;  ///< For each of the model's growing sites.
};

}  // namespace peakmark::forecast
