// Which images a case reads, in which batches, and what their checksum must be. Set-up writes the
// list, so that every library is given the same work. samples.py reads it for those in Python.
#pragma once

#include <zlib.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <future>
#include <numeric>
#include <peakmark/scenario.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/file.hpp"
#include "common/scramble.hpp"
#include "images.hpp"

namespace peakmark::dataset {

constexpr std::uint64_t batches_in(std::uint64_t samples, std::uint64_t batch) {
  return (samples + batch - 1) / batch;
}

/// An epoch visits each image once, and its end also ends a batch.
struct Sampler {
  std::uint64_t images = 0;
  std::uint64_t samples = 0;
  std::uint64_t batch = 0;
  bool is_shuffled = false;
  std::uint64_t seed = 0;

  /// Differs whenever the list for the same images may, and suits a file name.
  [[nodiscard]] std::string identity() const {
    return std::to_string(samples) + "-" + std::to_string(batch) + "-" +
           (is_shuffled ? std::to_string(seed) : "sequential");
  }
  [[nodiscard]] std::uint64_t batch_count() const {
    return samples / images * batches_in(images, batch) + batches_in(samples % images, batch);
  }
};

/// The checksum, then the images' indices. Those of a batch are distinct and rise, so that those of
/// one chunk are together. A file has the same numbers, in the machine's byte order.
using SampleList = std::vector<std::uint32_t>;

using Indices = std::span<const std::uint32_t>;

/// Not std::shuffle, whose result differs between standard libraries.
inline std::vector<std::uint32_t> order_of_epoch(const Sampler& sampler, std::uint64_t epoch) {
  std::vector<std::uint32_t> order(sampler.images);
  std::iota(order.begin(), order.end(), 0);
  const std::uint64_t key = scramble(scramble(~sampler.seed) + epoch);
  for (std::uint64_t i = 0; sampler.is_shuffled && i < order.size(); ++i) {
    std::swap(order[i], order[i + scramble(key + i) % (order.size() - i)]);
  }
  return order;
}

/// One sample's share of the checksum, which is the sum of the shares. It does not depend on the
/// order of reading, and is built on CRC-32 because C++ and Python both have that from zlib.
inline std::uint32_t checksum_share(std::uint32_t index, ConstBytes labels, ConstBytes pixels) {
  uLong crc = 0;
  for (const ConstBytes part : {labels, pixels}) {
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(part.data()), part.size());
  }
  // An odd weight loses no bit of the CRC, and ties the image to its index.
  return (2 * index + 1) * static_cast<std::uint32_t>(crc);
}

inline std::uint32_t checksum_of(Indices indices, const Images& images) {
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

inline Indices batch_of(const Sampler& sampler, const SampleList& list, std::uint64_t number) {
  const std::uint64_t in_an_epoch = batches_in(sampler.images, sampler.batch);
  const std::uint64_t epoch_start = number / in_an_epoch * sampler.images;
  const std::uint64_t first = epoch_start + number % in_an_epoch * sampler.batch;
  const std::uint64_t end =
      std::min({first + sampler.batch, epoch_start + sampler.images, sampler.samples});
  return Indices(list).subspan(1 + first, end - first);
}

/// Through read calls, by all threads. Empty on a kernel without I/O accounting.
inline std::optional<double> bytes_read_so_far() {
  return number_after("rchar:", read_text("/proc/self/io"));
}

inline std::uint32_t checksum_of_batches(Reader& reader, const Sampler& sampler,
                                         const SampleList& list, Bytes labels,
                                         std::uint64_t threads) {
  const std::uint64_t count = sampler.batch_count();
  // Made up front, so that the peak does not depend on how the threads are scheduled.
  std::vector<std::vector<std::byte>> buffers(threads);
  const std::uint64_t largest_batch = std::min({sampler.batch, sampler.samples, sampler.images});
  for (auto& buffer : buffers) buffer.resize(largest_batch * kImageBytes);

  std::atomic<std::uint64_t> next = 0;
  const auto work = [&](std::size_t thread) {
    std::uint32_t sum = 0;
    for (std::uint64_t number = 0; (number = next++) < count;) {
      const Indices indices = batch_of(sampler, list, number);
      const Bytes pixels = Bytes(buffers[thread]).first(indices.size() * kImageBytes);
      reader.read(indices, pixels, thread);
      for (std::size_t i = 0; i < indices.size(); ++i) {
        sum += checksum_share(indices[i], labels.subspan(indices[i] * kLabelBytes, kLabelBytes),
                              pixels.subspan(i * kImageBytes, kImageBytes));
      }
    }
    return sum;
  };

  std::vector<std::future<std::uint32_t>> others;
  for (std::size_t thread = 1; thread < threads; ++thread) {
    others.push_back(std::async(std::launch::async, work, thread));
  }
  std::uint32_t sum = work(0);
  for (std::future<std::uint32_t>& other : others) sum += other.get();
  return sum;
}

/// Works the checksum out from the original images, not from any library's copy.
inline void write_samples(const fs::path& path, const Sampler& sampler, const Images& images) {
  std::vector<std::uint32_t> indices;
  for (std::uint64_t epoch = 0; indices.size() < sampler.samples; ++epoch) {
    std::vector<std::uint32_t> order = order_of_epoch(sampler, epoch);
    order.resize(std::min(order.size(), sampler.samples - indices.size()));
    for (std::uint64_t first = 0; first < order.size(); first += sampler.batch) {
      std::ranges::sort(
          std::span(order).subspan(first, std::min(sampler.batch, order.size() - first)));
    }
    indices.insert(indices.end(), order.begin(), order.end());
  }
  indices.insert(indices.begin(), checksum_of(indices, images));
  write_file(path, indices);
}

inline SampleList read_samples(const fs::path& path, const Sampler& sampler) {
  SampleList list(1 + sampler.samples);
  File::open(path).read(list);
  if (std::ranges::max(Indices(list).subspan(1)) < sampler.images) return list;
  throw std::runtime_error("The input " + path.string() + " is damaged.");
}

/// The measured loop. Each thread takes the next batch, as a data loader's workers do. Fails the
/// case unless the checksum is the list's.
inline Counters read_batches(Reader& reader, const Sampler& sampler, const SampleList& list,
                             std::uint64_t threads) {
  std::vector<std::byte> labels = reader.read_labels();
  const std::optional<double> bytes_before = bytes_read_so_far();
  const auto start = std::chrono::steady_clock::now();
  const std::uint32_t checksum = checksum_of_batches(reader, sampler, list, labels, threads);
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  const std::optional<double> bytes_after = bytes_read_so_far();
  check(checksum == list.front(), "the images or labels that were read are not the dataset's.");

  const auto samples = static_cast<double>(sampler.samples);
  Counters counters = reader.counters();
  counters["checksum"] = checksum;
  counters["sample_microseconds"] = time.count() / samples;
  if (bytes_before && bytes_after) {
    counters["sample_read_bytes"] = (*bytes_after - *bytes_before) / samples;
  }
  return counters;
}

}  // namespace peakmark::dataset
