#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "base/descriptor.hpp"
#include "capture/watch/samples.hpp"

namespace peakmark {

/// How far a run had come.
struct Progress {
  std::int64_t pid = 0;
  std::int64_t start_ns = 0;
  std::int64_t sample_ns = 0;
  std::int64_t container_limit_bytes = 0;  ///< 0 for none.
  std::int64_t wait_status = -1;           ///< The command's, once it has ended.
};

/// Keeps the samples in a folder, where they outlive peakmark. It makes no file after the start, so
/// a job can remove that folder. A write that fails is ignored: the run does not need it.
class Checkpoint {
 public:
  explicit Checkpoint(const std::filesystem::path& folder);

  void save(const Progress& progress, const Samples& samples, bool has_new_snapshot);

 private:
  Descriptor state_;
  /// The state names the one that is whole.
  std::array<Descriptor, 2> details_;
  std::int64_t whole_details_ = 0;
  std::int64_t details_ns_ = 0;
  Pacer pacer_{500};
};

struct Checkpointed {
  Progress progress;
  Samples samples;
};

/// Gives nothing if the first sample was never saved, or another version of peakmark saved it.
[[nodiscard]] std::optional<Checkpointed> read_checkpoint(const std::filesystem::path& folder);

}  // namespace peakmark
