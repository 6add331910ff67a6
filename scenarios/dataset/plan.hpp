// Which images a case reads, in which batches, and what their checksum must be. Set-up writes it,
// so that every library is given the same work. plan.py reads it too.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "images.hpp"

namespace peakmark::dataset {

/// One sample's share of the checksum, which is the sum of the shares. It does not depend on the
/// order of reading, and is built on CRC-32 because C++ and Python both have that from zlib.
[[nodiscard]] std::uint32_t checksum_share(std::uint32_t index, std::span<const std::byte> labels,
                                           std::span<const std::byte> pixels);

/// An epoch visits each image once, and its end also ends a batch.
struct Schedule {
  std::uint64_t images = 0;
  std::uint64_t samples = 0;
  std::uint64_t batch = 0;
  bool is_shuffled = false;
  std::uint64_t seed = 0;

  /// Differs whenever the plan for the same images may, and suits a file name.
  [[nodiscard]] std::string identity() const;
  [[nodiscard]] std::uint64_t batch_count() const;
  [[nodiscard]] std::uint64_t largest_batch() const;
};

class Plan {
 public:
  /// Works the checksum out from the original images, not from any library's copy.
  Plan(const Schedule& schedule, const Images& images);
  Plan(const Schedule& schedule, const std::filesystem::path& file);

  /// 32-bit numbers in the machine's byte order: the checksum, then the indices.
  void write(const std::filesystem::path& file) const;

  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  [[nodiscard]] std::uint32_t checksum() const { return checksum_; }
  /// Distinct indices in rising order, so that those of one chunk are together.
  [[nodiscard]] std::span<const std::uint32_t> batch(std::uint64_t number) const;

 private:
  Schedule schedule_;
  std::uint32_t checksum_ = 0;
  std::vector<std::uint32_t> indices_;
};

}  // namespace peakmark::dataset
