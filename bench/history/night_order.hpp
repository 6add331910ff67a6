#pragma once

#include <set>

#include "history/history.hpp"

namespace peakmark {

/// Joins the track's shards into nights, and puts each night after those of the commits that its
/// own descends from. What the links leave open goes by the commits' dates, and then by the order
/// in which the nights were stored. The links are the entries' own, and `more_links`.
void order_nights(Track& track, const std::set<CommitLink>& more_links = {});

}  // namespace peakmark
