#pragma once

#include <fcntl.h>

namespace peakmark::probe {

/// The program that an exec or a spawn names.
struct LaunchedProgram {
  const char* path;
  bool is_searched = false;  ///< In PATH, if it has no slash.
  int folder = AT_FDCWD;     ///< With an empty path, the program itself.

  /// Whether its loader can take peakmark's libraries.
  [[nodiscard]] bool accepts_preload() const;
};

}  // namespace peakmark::probe
