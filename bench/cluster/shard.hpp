#pragma once

#include <string>
#include <vector>

#include "suite/request.hpp"

namespace peakmark {

/// Keeps the cases of shard "K/N": the Kth, and every Nth after it. That may be none.
/// Throws InputError.
[[nodiscard]] Plan take_shard(Plan plan, std::string_view k_of_n);

struct ShardFile {
  std::string file_name;
  Results results;
};

/// What a run of the whole matrix would have given, in its order, with the machine of each case.
/// Throws InputError unless the parts are all the shards of one matrix and commit, each once.
[[nodiscard]] Results merge_shards(std::vector<ShardFile> parts);

/// A sentence if the cases ran on machines whose RSS and time cannot be compared; else empty.
[[nodiscard]] std::string unlike_machines(const Results& results);

}  // namespace peakmark
