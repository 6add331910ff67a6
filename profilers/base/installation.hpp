#pragma once

#include <filesystem>

namespace peakmark {

/// The folder above the running program's own: a build tree or an install prefix.
/// It holds bin/, libexec/peakmark/ (the probe, the launcher, scenarios/) and share/peakmark/.
[[nodiscard]] std::filesystem::path installation_prefix();

/// A file under libexec/peakmark. Throws InputError if it is not there.
[[nodiscard]] std::filesystem::path installed_part(const std::filesystem::path& name);

}  // namespace peakmark
