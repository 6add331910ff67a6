#pragma once

#include <filesystem>
#include <vector>

namespace peakmark {

/// While it lives, peakmark and its children see each file and folder at the top of `shown` in
/// place of its namesake in `hidden`. So a path into `hidden` leads to `shown`, whether it is in a
/// variable, an installed package or a binary. No other process sees any change.
class Overlay {
 public:
  /// Call it first, with no other thread running. False if the system forbids mount namespaces.
  [[nodiscard]] static bool prepare();

  /// What cannot be mounted stays as it is.
  Overlay(const std::filesystem::path& shown, const std::filesystem::path& hidden);
  ~Overlay();
  Overlay(const Overlay&) = delete;
  Overlay& operator=(const Overlay&) = delete;

 private:
  std::vector<std::filesystem::path> mounted_;
};

}  // namespace peakmark
