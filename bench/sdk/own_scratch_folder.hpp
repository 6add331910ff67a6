#pragma once

#include <string>

namespace peakmark::scenario {

/// The scratch folder of a scenario that runs alone, in $TMPDIR or /tmp. It is removed on
/// destruction, and when SIGINT, SIGTERM, SIGHUP or SIGPIPE ends the program. One at a time.
class OwnScratchFolder {
 public:
  OwnScratchFolder();
  ~OwnScratchFolder();
  OwnScratchFolder(const OwnScratchFolder&) = delete;
  OwnScratchFolder& operator=(const OwnScratchFolder&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace peakmark::scenario
