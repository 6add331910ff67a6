// The images and labels that every library's copy is made from.
#pragma once

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <limits>
#include <peakmark/parameter.hpp>
#include <string>

#include "common/scramble.hpp"
#include "reader.hpp"

namespace peakmark::dataset {

class Images {
 public:
  /// The records of `source`, a file in CIFAR-100's binary format, which is rejected if it is not.
  /// If it is empty, as many as CIFAR-100's training set, of random bytes.
  Images(const TextParameter& source, std::uint64_t seed)
      : source_(source), seed_(seed), identity_("seed" + std::to_string(seed)) {
    if (source->empty()) return;
    const fs::path file = *source;
    std::error_code error;
    const fs::file_status status = fs::status(file, error);
    if (error) refuse(error.message());
    if (!fs::is_regular_file(status)) refuse("it is not a file");
    const std::uint64_t bytes = fs::file_size(file);
    if (bytes == 0) refuse("it is empty");
    if (bytes % kRecordBytes != 0) {
      refuse("its " + std::to_string(bytes) + " bytes are not whole records of " +
             std::to_string(kRecordBytes));
    }
    count_ = bytes / kRecordBytes;
    if (count_ > std::numeric_limits<std::uint32_t>::max()) refuse("it has over 2^32 records");

    const auto modified = fs::last_write_time(file).time_since_epoch().count();
    identity_ = "file" + std::to_string(scramble(scramble(scramble(modified) + bytes) +
                                                 fs::hash_value(fs::canonical(file))));
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }
  /// Differs whenever the contents may, and suits a file name.
  [[nodiscard]] const std::string& identity() const { return identity_; }

  /// Fills `pixels` from image `first` on, by row, column and channel, and `labels` to match.
  void read(std::uint64_t first, Bytes pixels, Bytes labels) const {
    if (source_->empty()) return generate(first, pixels, labels);
    load(first, pixels, labels);
  }

 private:
  static constexpr std::uint64_t kCoarseClasses = 20;
  static constexpr std::uint64_t kFineClasses = 100;
  static constexpr std::uint64_t kRecordBytes = kLabelBytes + kImageBytes;

  [[noreturn]] void refuse(const std::string& fault) const {
    source_.reject(fault + ". Name train.bin or test.bin, unpacked from cifar-100-binary.tar.gz.");
  }

  void generate(std::uint64_t first, Bytes pixels, Bytes labels) const {
    constexpr std::uint64_t kWordBytes = sizeof(std::uint64_t);
    for (std::uint64_t i = 0; i < pixels.size() / kImageBytes; ++i) {
      const std::uint64_t key = scramble(scramble(seed_) + first + i);
      const std::uint64_t fine = key % kFineClasses;
      labels[i * kLabelBytes] = static_cast<std::byte>(fine * kCoarseClasses / kFineClasses);
      labels[i * kLabelBytes + 1] = static_cast<std::byte>(fine);
      for (std::uint64_t offset = 0; offset < kImageBytes; offset += kWordBytes) {
        const std::uint64_t word = scramble(key + offset);
        std::memcpy(&pixels[i * kImageBytes + offset], &word, kWordBytes);
      }
    }
  }

  void load(std::uint64_t first, Bytes pixels, Bytes labels) const {
    std::ifstream stream(*source_, std::ios::binary);
    if (!stream) source_.reject(std::string("it cannot be opened: ") + std::strerror(errno) + ".");
    stream.seekg(static_cast<std::streamoff>(first * kRecordBytes));
    std::array<std::byte, kRecordBytes> record{};
    for (std::uint64_t i = 0; i < pixels.size() / kImageBytes; ++i) {
      const auto name = [&] { return "record " + std::to_string(first + i + 1); };
      if (!stream.read(reinterpret_cast<char*>(record.data()), kRecordBytes)) {
        refuse(name() + " cannot be read");
      }
      const auto coarse = std::to_integer<unsigned>(record[0]);
      const auto fine = std::to_integer<unsigned>(record[1]);
      if (coarse >= kCoarseClasses || fine >= kFineClasses) {
        refuse(name() + " has the labels " + std::to_string(coarse) + " and " +
               std::to_string(fine) + ", and CIFAR-100's are below 20 and 100");
      }
      std::memcpy(&labels[i * kLabelBytes], record.data(), kLabelBytes);
      // The file holds all of the red plane, then the green, then the blue.
      for (std::uint64_t pixel = 0; pixel < kSide * kSide; ++pixel) {
        for (std::uint64_t channel = 0; channel < kChannels; ++channel) {
          pixels[i * kImageBytes + pixel * kChannels + channel] =
              record[kLabelBytes + channel * kSide * kSide + pixel];
        }
      }
    }
  }

  const TextParameter& source_;
  std::uint64_t seed_;
  std::uint64_t count_ = 50'000;  // CIFAR-100's training set.
  std::string identity_;
};

}  // namespace peakmark::dataset
