#pragma once

#include <string>
#include <vector>

#include "model/results.hpp"
#include "present/wording/site_wording.hpp"

// The footprint's holders as people read them.

namespace peakmark {

inline constexpr const char* kResidentLabel = "resident";

/// "freed, but kept by the allocator". Empty for a line.
[[nodiscard]] std::string words_for(const FootprintHolder& holder);

/// "/dev/shm/table, in 12 processes". It may be empty.
[[nodiscard]] std::string note_for(const FootprintHolder& holder, const std::string& origin = "");

/// Largest first.
[[nodiscard]] std::vector<BlamedLine> holder_lines(const Profile& profile);

/// The setting that might shrink a large holder, and how to try it. Empty if there is none.
[[nodiscard]] std::string advice_on_holders(const CaseResult& result);

}  // namespace peakmark
