#include "base/installation.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"

namespace peakmark {

std::filesystem::path installation_prefix() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

std::filesystem::path installed_part(const std::filesystem::path& name) {
  std::filesystem::path path = installation_prefix() / "libexec/peakmark" / name;
  if (!std::filesystem::exists(path)) {
    throw InputError(fmt::format(
        "{} is missing. Build or install peakmark again, and link to its binary instead of "
        "copying it.",
        path.string()));
  }
  return path;
}

}  // namespace peakmark
