// Where a scenario's one output file goes: to its `dest` parameter, or else to scratch.
#pragma once

#include <cstdint>
#include <peakmark/scenario.hpp>
#include <string>

#include "file.hpp"

namespace peakmark {

inline fs::path output_path(const TextParameter& dest) {
  return dest->empty() ? scratch_folder() / "output" : fs::absolute(*dest).lexically_normal();
}

inline std::string claim_on(const fs::path& path) {
  return "claim-" + std::to_string(fs::hash_value(path));
}

/// For set-up. Removes the file of this run's last pass, and checks that `bytes` are free.
/// Rejects a `dest` that was there before the run.
inline void claim_destination(const TextParameter& dest, std::uint64_t bytes) {
  const fs::path path = output_path(dest);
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

/// Fails the case if set-up has not claimed it.
inline fs::path destination(const TextParameter& dest) {
  fs::path path = output_path(dest);
  static_cast<void>(fixture(claim_on(path)));
  return path;
}

}  // namespace peakmark
