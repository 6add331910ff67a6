#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "capture/records/image.hpp"

namespace peakmark {

/// Makes Python frames, and gives the user's own the text of their line.
class PythonSources {
 public:
  /// With the time at which each file's code was first seen to run.
  explicit PythonSources(const std::map<std::string, std::int64_t>& seen_ns) : seen_ns_(seen_ns) {}

  [[nodiscard]] Frame frame_at(const PythonFunction& function, std::uint64_t line);

 private:
  const std::vector<std::string>& lines_of(const std::string& file);

  const std::map<std::string, std::int64_t>& seen_ns_;
  std::map<std::string, std::vector<std::string>> lines_;
};

}  // namespace peakmark
