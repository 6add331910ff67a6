// Where a scenario's one output file goes: to its `dest` parameter, or else to scratch.
#pragma once

#include <cstdint>
#include <filesystem>
#include <peakmark/parameter.hpp>

namespace peakmark::output {

/// For set-up. Removes the file of this run's last pass, and checks that `bytes` are free.
/// Rejects a `dest` that was there before the run.
void claim_destination(const TextParameter& dest, std::uint64_t bytes);

/// Fails the case if set-up has not claimed it.
[[nodiscard]] std::filesystem::path destination(const TextParameter& dest);

}  // namespace peakmark::output
