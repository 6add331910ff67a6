#include "images.hpp"

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <limits>

#include "chunks/scramble.hpp"

namespace peakmark::dataset {
namespace {

namespace fs = std::filesystem;
using chunks::scramble;

constexpr std::uint64_t kTrainingImages = 50'000;
constexpr std::uint64_t kCoarseClasses = 20;
constexpr std::uint64_t kFineClasses = 100;
constexpr std::uint64_t kRecordBytes = kLabelBytes + kImageBytes;

[[noreturn]] void refuse(const std::string& fault) {
  throw SourceError(fault + ". Name train.bin or test.bin, unpacked from cifar-100-binary.tar.gz.");
}

}  // namespace

Images::Images(std::uint64_t seed)
    : seed_(seed), count_(kTrainingImages), identity_("seed" + std::to_string(seed)) {}

Images::Images(const fs::path& file) : file_(file) {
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

void Images::read(std::uint64_t first, Bytes pixels, Bytes labels) const {
  if (file_.empty()) return generate(first, pixels, labels);
  load(first, pixels, labels);
}

void Images::generate(std::uint64_t first, Bytes pixels, Bytes labels) const {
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

void Images::load(std::uint64_t first, Bytes pixels, Bytes labels) const {
  std::ifstream stream(file_, std::ios::binary);
  if (!stream) throw SourceError(std::string("it cannot be opened: ") + std::strerror(errno) + ".");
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
      refuse(name() + " has the labels " + std::to_string(coarse) + " and " + std::to_string(fine) +
             ", and CIFAR-100's are below 20 and 100");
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

}  // namespace peakmark::dataset
