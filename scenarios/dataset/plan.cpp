#include "plan.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <numeric>
#include <stdexcept>

#include "chunks/scramble.hpp"

namespace peakmark::dataset {
namespace {

using chunks::scramble;

constexpr std::streamsize kNumberBytes = sizeof(std::uint32_t);

std::uint64_t batches_in(std::uint64_t samples, std::uint64_t batch) {
  return (samples + batch - 1) / batch;
}

/// Not std::shuffle, whose result differs between standard libraries.
std::vector<std::uint32_t> order_of_epoch(const Schedule& schedule, std::uint64_t epoch) {
  std::vector<std::uint32_t> order(schedule.images);
  std::iota(order.begin(), order.end(), 0);
  const std::uint64_t key = scramble(scramble(~schedule.seed) + epoch);
  for (std::uint64_t i = 0; schedule.is_shuffled && i < order.size(); ++i) {
    std::swap(order[i], order[i + scramble(key + i) % (order.size() - i)]);
  }
  return order;
}

std::uint32_t checksum_of(const std::vector<std::uint32_t>& indices, const Images& images) {
  std::vector<std::uint32_t> visits(images.count());
  for (const std::uint32_t index : indices) ++visits[index];
  std::array<std::byte, kImageBytes> pixels{};
  std::array<std::byte, kLabelBytes> labels{};
  std::uint32_t sum = 0;
  for (std::uint32_t index = 0; index < visits.size(); ++index) {
    if (visits[index] == 0) continue;
    images.read(index, pixels, labels);
    sum += visits[index] * checksum_share(index, labels, pixels);
  }
  return sum;
}

}  // namespace

std::uint32_t checksum_share(std::uint32_t index, std::span<const std::byte> labels,
                             std::span<const std::byte> pixels) {
  uLong crc = 0;
  for (const std::span<const std::byte> part : {labels, pixels}) {
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(part.data()), part.size());
  }
  // An odd weight loses no bit of the CRC, and ties the image to its index.
  return (2 * index + 1) * static_cast<std::uint32_t>(crc);
}

std::string Schedule::identity() const {
  return std::to_string(samples) + "-" + std::to_string(batch) + "-" +
         (is_shuffled ? std::to_string(seed) : "sequential");
}

std::uint64_t Schedule::batch_count() const {
  return samples / images * batches_in(images, batch) + batches_in(samples % images, batch);
}

std::uint64_t Schedule::largest_batch() const { return std::min({batch, samples, images}); }

Plan::Plan(const Schedule& schedule, const Images& images) : schedule_(schedule) {
  indices_.reserve(schedule.samples);
  for (std::uint64_t epoch = 0; indices_.size() < schedule.samples; ++epoch) {
    std::vector<std::uint32_t> order = order_of_epoch(schedule, epoch);
    order.resize(std::min(order.size(), schedule.samples - indices_.size()));
    for (std::uint64_t first = 0; first < order.size(); first += schedule.batch) {
      std::ranges::sort(
          std::span(order).subspan(first, std::min(schedule.batch, order.size() - first)));
    }
    indices_.insert(indices_.end(), order.begin(), order.end());
  }
  checksum_ = checksum_of(indices_, images);
}

Plan::Plan(const Schedule& schedule, const std::filesystem::path& file)
    : schedule_(schedule), indices_(schedule.samples) {
  std::ifstream stream(file, std::ios::binary);
  stream.read(reinterpret_cast<char*>(&checksum_), kNumberBytes);
  stream.read(reinterpret_cast<char*>(indices_.data()), std::ssize(indices_) * kNumberBytes);
  if (!stream || std::ranges::max(indices_) >= schedule.images) {
    throw std::runtime_error("The input " + file.string() + " is damaged.");
  }
}

void Plan::write(const std::filesystem::path& file) const {
  std::ofstream stream(file, std::ios::binary);
  stream.write(reinterpret_cast<const char*>(&checksum_), kNumberBytes);
  stream.write(reinterpret_cast<const char*>(indices_.data()), std::ssize(indices_) * kNumberBytes);
  stream.close();
  if (!stream) throw std::runtime_error("Cannot write " + file.string() + ". Is the disk full?");
}

std::span<const std::uint32_t> Plan::batch(std::uint64_t number) const {
  const std::uint64_t in_an_epoch = batches_in(schedule_.images, schedule_.batch);
  const std::uint64_t epoch_start = number / in_an_epoch * schedule_.images;
  const std::uint64_t first = epoch_start + number % in_an_epoch * schedule_.batch;
  const std::uint64_t end =
      std::min({first + schedule_.batch, epoch_start + schedule_.images, schedule_.samples});
  return std::span(indices_).subspan(first, end - first);
}

}  // namespace peakmark::dataset
