#pragma once

#include <string>
#include <vector>

#include "model/results.hpp"

namespace peakmark {

struct Part {
  std::string file_name;
  Results results;
};

/// What a run of the whole matrix would have given, in its order, with the machine of each case.
/// Throws InputError unless the parts are all the shards of one matrix and commit, each once.
[[nodiscard]] Results merge_shards(std::vector<Part> parts);

/// A sentence if the cases ran on machines whose RSS and time cannot be compared; else empty.
[[nodiscard]] std::string unlike_machines(const Results& results);

}  // namespace peakmark
