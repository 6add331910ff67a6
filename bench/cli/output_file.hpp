#pragma once

#include <filesystem>
#include <set>
#include <string_view>

#include "suite/request.hpp"

namespace peakmark {

using InputFiles = std::set<std::filesystem::path>;

/// The suite, the standard input, and all that a command or set-up names, which may be files.
[[nodiscard]] InputFiles inputs_of(const Plan& plan);
[[nodiscard]] InputFiles inputs_of(const Results& results);

/// Whether it is a regular file that is not empty, so that replacing it loses something.
[[nodiscard]] bool has_content(const std::filesystem::path& path);

/// Throws InputError if `path` is one of the inputs. `what` is as in "The report".
void spare_inputs(std::string_view what, const std::filesystem::path& path,
                  const InputFiles& inputs);

/// The `format` of a file that peakmark stored, or else nothing.
[[nodiscard]] std::string stored_format(const std::filesystem::path& path);

/// For a page or an export. Throws InputError if the file cannot be written, is an input, or holds
/// measurements.
void check_output(std::string_view what, const std::filesystem::path& path,
                  const InputFiles& inputs);

/// A page also replaces nothing but a page.
void check_page_output(const std::filesystem::path& path, const InputFiles& inputs);

/// From here on a closed pipe fails a write instead of ending peakmark before it has saved and
/// cleaned up. Commands still start with the disposition that peakmark was given.
void survive_closed_pipes();

}  // namespace peakmark
