#pragma once

#include <cstddef>
#include <optional>

#include "model/site_choice.hpp"
#include "present/terminal/terminal.hpp"

namespace peakmark {

/// Who held memory at a time, gained it between two, or held it in each thread or process.
void print_chosen_sites(const Terminal& out, const CaseResult& result, const SiteChoice& choice,
                        std::optional<std::size_t> top);

/// What a running job holds now, after an empty line.
void print_latest_sites(const Terminal& out, const Profile& profile, std::size_t top);

/// The `top` likeliest leak suspects (0 for all), after an empty line. Nothing if there are none.
void print_growing_sites(const Terminal& out, const CaseResult& result, const SiteChoice& choice,
                         std::size_t top);

/// The `top` lines that made most temporary allocations, if any did.
void print_temporaries(const Terminal& out, const Profile& profile, std::size_t top);

}  // namespace peakmark
