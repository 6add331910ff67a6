#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "history/history.hpp"

// What the repository around the current folder knows of the order of commits. It may be shallow,
// another project's or not there at all, so each function gives what it can and throws nothing.

namespace peakmark {

struct CommitFacts {
  std::optional<std::int64_t> committed_at;
  std::set<CommitLink> links;  ///< From its parents, which even a shallow clone can name.
};

[[nodiscard]] CommitFacts facts_of_commit(const std::string& commit);

/// From each of the commits to the nearest of the others that descend from it.
[[nodiscard]] std::set<CommitLink> links_among(const std::set<std::string>& commits);

}  // namespace peakmark
