#pragma once

#include <cstddef>

#include "model/json_writer.hpp"
#include "model/site_choice.hpp"

namespace peakmark {

/// What `show --json` prints: medians in place of samples, and stacks spelled out.
/// Each case lists its `top` largest sites; 0 means all.
void write_flat_view(JsonWriter& json, const Results& results, std::size_t top,
                     const SiteChoice& choice = {});

/// Its member `holders`.
void write_holders(JsonWriter& json, const Profile& profile, std::size_t top);

}  // namespace peakmark
