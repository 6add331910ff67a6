#pragma once

#include <cstdint>
#include <istream>
#include <optional>
#include <string>
#include <vector>

#include "record/record.hpp"
#include "symbols/symbolizer.hpp"

namespace peakmark {

/// Larger than any address space, and small enough that sums of figures cannot overflow.
inline constexpr std::int64_t kMostRecordedValue = 1LL << 61;

/// What the probe recorded in one program image: a process, from a fork or exec to the next exec or
/// its end. Every index in it is in range.
struct Image {
  struct Site {
    std::uint32_t node = 0;
    record::Memory memory = record::Memory::heap;
    std::int64_t bytes_at_peak = 0;
    std::int64_t highest_bytes = 0;
    std::int64_t allocations = 0;
    std::int64_t allocated_bytes = 0;
    std::int64_t live_bytes = 0;
  };
  struct Phase {
    std::string name;
    record::Phase figures;
  };
  struct Device {
    std::string name;
    record::Device figures;
  };
  struct Launch {
    std::string path;
    int pid = 0;
    std::int64_t time_ns = 0;
  };

  record::Header header{};
  bool is_damaged = false;  ///< The program wrote over it, so none of its figures can be trusted.
  std::int64_t end_ns = 0;  ///< When it was found to have ended. The reader leaves this alone.
  std::vector<std::string> command;
  std::string program;
  std::string allocator;
  std::int64_t live_bytes = 0;
  std::int64_t allocations = 0;
  std::int64_t allocated_bytes = 0;
  // Entries count from 1, so the first item of these three stands for "none".
  std::vector<ModuleFile> modules{1};
  std::vector<record::Node> nodes{1};
  std::vector<Site> sites{1};
  std::vector<record::Lifetime> lifetimes;
  std::vector<record::Extent> extents;
  std::vector<record::Failure> failures;
  std::vector<Phase> phases;
  std::vector<record::Span> spans;
  std::vector<Launch> launches;
  std::vector<Device> devices;
  std::vector<record::Signal> signals;

  [[nodiscard]] bool has(record::Flag flag) const { return (header.flags & flag) != 0; }
  [[nodiscard]] std::int64_t peak_of(record::Memory memory) const {
    return (header.*record::kLevels.at(static_cast<std::size_t>(memory))).peak_bytes;
  }
};

/// Reads a record that may hold anything at all. Gives nothing if the probe never finished
/// starting it.
[[nodiscard]] std::optional<Image> read_image(std::istream& file);

}  // namespace peakmark
