#include "read_batches.hpp"

#include <atomic>
#include <chrono>
#include <fstream>
#include <future>
#include <optional>
#include <peakmark/scenario.hpp>

namespace peakmark::dataset {
namespace {

/// Through read calls, by all threads. Empty on a kernel without I/O accounting.
std::optional<double> bytes_read_so_far() {
  std::string name;
  std::uint64_t bytes = 0;
  if (std::ifstream("/proc/self/io") >> name >> bytes && name == "rchar:") return bytes;
  return std::nullopt;
}

std::uint32_t checksum_of_batches(Reader& reader, const Plan& plan, Bytes labels,
                                  std::uint64_t threads) {
  const std::uint64_t count = plan.schedule().batch_count();
  // Made up front, so that the peak does not depend on how the threads are scheduled.
  std::vector<std::vector<std::byte>> buffers(threads);
  for (auto& buffer : buffers) buffer.resize(plan.schedule().largest_batch() * kImageBytes);

  std::atomic<std::uint64_t> next = 0;
  const auto work = [&](std::size_t thread) {
    std::uint32_t sum = 0;
    for (std::uint64_t number = 0; (number = next++) < count;) {
      const std::span<const std::uint32_t> indices = plan.batch(number);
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

}  // namespace

Counters read_batches(Reader& reader, const Plan& plan, std::uint64_t threads) {
  std::vector<std::byte> labels = reader.read_labels();
  const std::optional<double> bytes_before = bytes_read_so_far();
  const auto start = std::chrono::steady_clock::now();
  const std::uint32_t checksum = checksum_of_batches(reader, plan, labels, threads);
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  const std::optional<double> bytes_after = bytes_read_so_far();
  check(checksum == plan.checksum(), "the images or labels that were read are not the dataset's.");

  const auto samples = static_cast<double>(plan.schedule().samples);
  Counters counters = reader.counters();
  counters["checksum"] = checksum;
  counters["sample_microseconds"] = time.count() / samples;
  if (bytes_before && bytes_after) {
    counters["sample_read_bytes"] = (*bytes_after - *bytes_before) / samples;
  }
  return counters;
}

}  // namespace peakmark::dataset
