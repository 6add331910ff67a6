#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <vector>

#include "base/descriptor.hpp"
#include "capture/records/call_tree.hpp"
#include "capture/records/image.hpp"
#include "record/cipher.hpp"

namespace peakmark {

struct ImageId {
  int pid = 0;  ///< In its own PID namespace.
  std::int64_t start_ns = 0;

  auto operator<=>(const ImageId&) const = default;
};

[[nodiscard]] inline ImageId id_of(const Image& image) {
  return {image.header.pid, image.header.start_ns};
}

/// All that the probes of a run wrote.
class Recorded {
 public:
  /// Without the key, each image's program stands in for its command.
  explicit Recorded(std::optional<record::Key> key) : key_(key) {}

  /// Each leaves out an image that is here already.
  void add_record(const std::filesystem::path& file, ImageId id, std::int64_t end_ns);
  void add_pack(const std::filesystem::path& pack);

  std::vector<Image> images;
  std::vector<record::UnrecordedFork> unrecorded_forks;
  CallTree calls;

 private:
  void add(std::istream& file, ImageId id, std::int64_t end_ns);

  std::optional<record::Key> key_;
  std::set<ImageId> ids_;
};

/// Appends the used part of a record to a pack. If there is no room, it returns false and leaves
/// the pack as it was.
[[nodiscard]] bool add_to_pack(const Descriptor& pack, const Descriptor& record, ImageId id,
                               std::int64_t end_ns);

}  // namespace peakmark
