#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "cli/terminal.hpp"
#include "model/results.hpp"
#include "suite/request.hpp"

namespace peakmark {

/// peakmark-NAME.json, with only plain characters.
[[nodiscard]] std::filesystem::path default_output(std::string name);

/// Throws InputError if the file cannot be written, or is the input.
void check_output(const std::filesystem::path& path, const std::filesystem::path& input);

/// The file that -o names, or else peakmark-NAME.json. Throws InputError if it cannot be written.
[[nodiscard]] std::filesystem::path choose_output(const std::string& chosen, const Plan& plan);

/// Throws InputError if the file cannot be written after all, but first tries to keep the results
/// in the temporary folder, since they may have taken hours.
void save_results(const std::filesystem::path& path, const Results& results);

void print_saved(const Terminal& out, const std::filesystem::path& path);

/// From here on a closed pipe fails a write instead of ending peakmark before it has saved and
/// cleaned up. Commands still start with the disposition that peakmark was given.
void survive_closed_pipes();

}  // namespace peakmark
