// What the probe could not see, in words for the user.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "capture/assemble/lives.hpp"
#include "symbols/program_traits.hpp"

namespace peakmark {

class BlindSpots {
 public:
  /// Why a process's heap is unknown; empty if it was measured.
  std::string unmeasured_reason(const Life& life);

 private:
  std::string reason_in(const Image& image);
  const ProgramTraits& traits_of(const std::string& program);

  std::map<std::string, ProgramTraits> traits_;
};

/// What is missing from records that ran out of room.
[[nodiscard]] std::vector<std::string> truncation_warnings(const std::vector<Image>& images);

}  // namespace peakmark
