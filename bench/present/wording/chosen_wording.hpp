#pragma once

#include <string>
#include <vector>

#include "model/site_choice.hpp"
#include "present/wording/site_wording.hpp"

// The sites of a moment, a span of time, a thread or a process, as people read them.

namespace peakmark {

/// Those that are blamed on one line as one, labelled with their kind of memory. Largest first.
[[nodiscard]] std::vector<BlamedLine> chosen_lines(const StackTable& stacks,
                                                   const std::vector<ChosenSite>& sites);

/// "49.4 MiB of heap and 8.0 MiB mapped", or "nothing". With `is_change`, each has its sign.
[[nodiscard]] std::string describe_amounts(const std::vector<ChosenSite>& sites, bool is_change);

struct SiteGroup {
  std::string title;  ///< As in "Thread 'reader'" or "Process 41 (sort)".
  std::vector<ChosenSite> sites;
};

/// The one with most bytes first.
[[nodiscard]] std::vector<SiteGroup> split_sites(const Profile& profile,
                                                 const std::vector<ChosenSite>& sites, Split split);

}  // namespace peakmark
