#include "destination.hpp"

#include <peakmark/scenario.hpp>
#include <string>

namespace peakmark::output {
namespace {

namespace fs = std::filesystem;

fs::path path_of(const TextParameter& dest) {
  return dest->empty() ? scratch_folder() / "output" : fs::absolute(*dest).lexically_normal();
}

std::string claim_on(const fs::path& path) {
  return "claim-" + std::to_string(fs::hash_value(path));
}

}  // namespace

void claim_destination(const TextParameter& dest, std::uint64_t bytes) {
  const fs::path path = path_of(dest);
  make_fixture(claim_on(path), 0, [&](const fs::path& claim) {
    if (fs::exists(fs::symlink_status(path))) {
      dest.reject("it exists, so it is left alone. Remove it, or name a new file.");
    }
    if (!fs::is_directory(path.parent_path())) dest.reject("its folder is missing. Make it first.");
    fs::create_directory(claim);
  });
  fs::remove(path);
  require_free_space(path.parent_path(), bytes);
}

fs::path destination(const TextParameter& dest) {
  fs::path path = path_of(dest);
  static_cast<void>(fixture(claim_on(path)));
  return path;
}

}  // namespace peakmark::output
