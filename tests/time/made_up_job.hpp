#pragma once

#include <map>
#include <string>
#include <vector>

#include "capture/assemble/steps.hpp"
#include "model/results.hpp"

namespace peakmark {

/// One process whose sizes go through the log and the assembly of a real profile. Site N has the
/// function "N".
class MadeUpJob {
 public:
  explicit MadeUpJob(std::uint32_t site_count) {
    image_.header.pid = kImage.pid;
    for (std::uint32_t site = 1; site <= site_count; ++site)
      image_.sites.push_back({.stack = site});
  }

  void hold(double seconds, const std::map<std::uint32_t, double>& bytes_by_site) {
    std::vector<HeldBytes> rows;
    rows.reserve(bytes_by_site.size());
    for (const auto& [site, bytes] : bytes_by_site)
      rows.push_back({kImage, site, Memory::heap, static_cast<std::int64_t>(bytes)});
    log.add({seconds, std::move(rows)});
    image_.at_end.wall_ns = static_cast<std::int64_t>(seconds * 1e9) + 1000;
  }

  /// It frees everything at its end.
  [[nodiscard]] CaseResult result() {
    // No moment comes near this peak, so none is replaced by the sites' bytes at it.
    image_.header.levels[Memory::heap].peak_bytes = std::int64_t{1} << 46;
    CaseResult result;
    Profile& profile = result.profile;
    profile.processes = {{.pid = kImage.pid, .metrics = {{metric::kPeakHeap, 1}}}};
    std::vector<StackId> stack_of_node{kNoStack};
    for (std::uint32_t site = 1; site < image_.sites.size(); ++site) {
      profile.stacks.frames.push_back({std::to_string(site), "job.c", static_cast<int>(site)});
      profile.stacks.nodes.push_back({site - 1});
      stack_of_node.push_back(site - 1);
    }
    profile.timelapse = timelapse_of({{.pid = kImage.pid, .images = {&image_}}}, log, 0,
                                     profile.processes, stack_of_node);
    return result;
  }

  static constexpr ImageId kImage{123456, 0};
  MomentLog log;

 private:
  Image image_;
};

}  // namespace peakmark
