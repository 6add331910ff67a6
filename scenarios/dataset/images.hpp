// The images and labels that every library's copy is made from.
#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "shape.hpp"

namespace peakmark::dataset {

/// The user's file cannot be read, or is not in CIFAR-100's format.
class SourceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Images {
 public:
  /// As many as CIFAR-100's training set, of random bytes.
  explicit Images(std::uint64_t seed);
  /// A file in CIFAR-100's binary format, with any number of records.
  explicit Images(const std::filesystem::path& file);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  /// Differs whenever the contents may, and suits a file name.
  [[nodiscard]] const std::string& identity() const { return identity_; }

  /// Fills `pixels` from image `first` on, by row, column and channel, and `labels` to match.
  void read(std::uint64_t first, Bytes pixels, Bytes labels) const;

 private:
  void generate(std::uint64_t first, Bytes pixels, Bytes labels) const;
  void load(std::uint64_t first, Bytes pixels, Bytes labels) const;

  std::uint64_t seed_ = 0;
  std::filesystem::path file_;
  std::uint64_t count_ = 0;
  std::string identity_;
};

}  // namespace peakmark::dataset
