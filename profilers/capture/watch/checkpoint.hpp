#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "base/descriptor.hpp"
#include "capture/watch/samples.hpp"
#include "profile/capture_options.hpp"

namespace peakmark {

/// How far a run had come.
struct Progress {
  std::int64_t pid = 0;
  std::int64_t start_ns = 0;
  std::int64_t sample_ns = 0;
  std::int64_t container_limit_bytes = 0;  ///< 0 for none.
  std::int64_t wait_status = -1;           ///< The command's, once it has ended.
};

/// Keeps the samples in a folder, where others can read them and they outlive peakmark. It makes no
/// file after the start, so a job can remove that folder. A write that fails is ignored: the run
/// does not need it.
class Checkpoint {
 public:
  explicit Checkpoint(const CaptureOptions& options);

  void save(const Progress& progress, const Samples& samples, bool has_new_snapshot);

 private:
  /// Two files that are written in turn, so that one is always whole. The state says which.
  struct Alternating {
    Alternating(const std::filesystem::path& folder, const char* name);
    /// Unless it is urgent, only as often as its cost allows.
    void save(std::int64_t time_ns, bool is_urgent, const std::function<std::string()>& bytes);

    std::array<Descriptor, 2> files;
    std::int64_t version = 0;
    std::int64_t saved_ns = 0;
    Pacer pacer{500};
  };

  Descriptor state_;
  Alternating details_;
  Alternating moments_;
};

struct Checkpointed {
  Progress progress;
  Samples samples;
  std::vector<std::string> wrappers;
};

/// Gives nothing if the first sample was never saved, or another version of peakmark saved it.
[[nodiscard]] std::optional<Checkpointed> read_checkpoint(const std::filesystem::path& folder);

}  // namespace peakmark
