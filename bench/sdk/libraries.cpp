#include <fstream>
#include <peakmark/scenario.hpp>
#include <stdexcept>

namespace peakmark {

// A file of its own, so that the version is known even when the case fails or is killed.
void record_library(std::string_view name, std::string_view version) {
  const std::filesystem::path path = scratch_folder() / "peakmark-libraries";
  std::ofstream file(path, std::ios::app);
  file << name << '\t' << version << '\n' << std::flush;
  if (!file) throw std::runtime_error("Cannot write " + path.string() + ". Is the disk full?");
}

}  // namespace peakmark
