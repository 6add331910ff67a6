#pragma once

#include <optional>
#include <string>
#include <vector>

#include "present/page/flame_sites.hpp"

// What a flame graph can be switched to. It points into the profiles.

namespace peakmark {

struct SiteAmount {
  std::size_t site = 0;
  double amount = 0;
};

struct FlameView {
  std::string title;  ///< Views with a `memory` share theirs.
  std::string caption;
  std::vector<SiteAmount> amounts;
  std::vector<SiteAmount> base;  ///< Only a difference has one.
  bool is_bytes = true;
  bool is_first = false;
  bool is_of_whole_job = false;  ///< It cannot be split by process or thread.
  std::optional<Memory> memory;
  std::optional<int> pid;  ///< Each process has a peak of its own; this one's is shown at first.
  std::string if_empty = "Nothing.";
  std::vector<BlamedLine> noted_lines;  ///< Those of which this view has more to say.
};

/// Kinds of memory that the timeline adds up.
struct MemoryChoice {
  std::string title;
  std::vector<Memory> memories;
};

struct FlameViews {
  FlameSites sites;
  std::vector<FlameView> views;
  std::vector<MemoryChoice> choices;     ///< The first is shown first.
  std::vector<std::size_t> track_sites;  ///< For each track of the timelapse.
};

/// What was resident, each kind of memory at its peak, and the heap's counts, leaks and turnover.
[[nodiscard]] FlameViews flame_views(const CaseResult& result);

/// Each kind of memory that both sides measured, with the largest change first.
[[nodiscard]] FlameViews differential_views(const Profile& base, const Profile& candidate);

}  // namespace peakmark
