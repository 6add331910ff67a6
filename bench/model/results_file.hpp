#pragma once

#include <filesystem>
#include <string_view>

#include "model/json_writer.hpp"
#include "model/results.hpp"

namespace peakmark {

inline constexpr std::string_view kResultsFormat = "peakmark-results";
/// Rises only when an older reader would misread a file. Readers ignore fields that they lack.
inline constexpr int kResultsVersion = 1;
inline constexpr std::size_t kMaxResultsBytes = std::size_t{2} << 30;

/// Atomically. Throws InputError.
void write_results(const std::filesystem::path& path, const Results& results);
void write_results(const TextSink& sink, const Results& results);
/// Into the object that is open, for a file that has more.
void write_results_fields(JsonWriter& json, const Results& results);

/// Adds to a file that write_results() wrote with a case or more, at a cost that does not grow with
/// it. Returns false if it could not.
bool append_case(const std::filesystem::path& path, const CaseResult& result);

/// Checks every type and index. Throws InputError for a damaged, foreign or newer file.
[[nodiscard]] Results read_results(const std::filesystem::path& path);
[[nodiscard]] Results parse_results(std::string_view text, std::string_view file_name);

}  // namespace peakmark
