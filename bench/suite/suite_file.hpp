#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "suite/benchmark.hpp"

namespace peakmark {

struct Suite {
  std::string description;
  std::vector<Benchmark> benchmarks;  ///< Each already has the suite's settings under its own.
};

/// Reads a TOML suite, whose paths start from `folder`. Throws InputError, with the place.
[[nodiscard]] Suite read_suite(const std::filesystem::path& file,
                               const std::filesystem::path& folder);
[[nodiscard]] Suite parse_suite(std::string_view text, const std::string& file_name,
                                const std::filesystem::path& folder);

}  // namespace peakmark
