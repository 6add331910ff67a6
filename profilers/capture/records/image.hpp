#pragma once

#include <cstdint>
#include <istream>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "capture/records/entries.hpp"
#include "symbols/symbolizer.hpp"

namespace peakmark {

/// An entry, with the name or path that follows it.
template <class Body>
struct WithText : Body {
  std::string text;
};

struct PythonFunction {
  std::string file;
  std::string name;
  bool is_users = false;

  auto operator<=>(const PythonFunction&) const = default;
};

/// A frame in a tree of stacks.
struct PlaceNode {
  std::uint32_t place = 0;
  std::uint32_t caller = 0;  ///< 0 for the outermost.
};

/// A Site as the record has it, in a third of the memory.
struct ImageSite {
  Memory memory = Memory::heap;
  std::uint32_t stack = 0;  ///< An index into the image's nodes.
  std::uint32_t thread_name = 0;
  std::int64_t bytes_at_peak = 0;
  std::int64_t highest_bytes = 0;
  std::int64_t allocations = 0;
  std::int64_t allocated_bytes = 0;
  std::int64_t leaked_bytes = 0;
  std::int64_t temporary_allocations = 0;
};

/// What the probe recorded in one program image: a process, from a fork or exec to the next exec or
/// its end. Every index in it is in range.
struct Image {
  record::Header header{};
  bool is_damaged = false;  ///< The program wrote over it, so none of its figures can be trusted.
  std::string enciphered_command;
  std::vector<std::string> command;  ///< The reader leaves it to its caller, who has the key.
  std::string program;
  std::string allocator;
  std::int64_t live_bytes = 0;
  /// The time is when it was found to have ended, which the reader leaves to its caller.
  record::Counters at_end{0, record::kUnknown, record::kUnknown, record::kUnknown};
  // Entries count from 1, so the first item of these six stands for "none".
  std::vector<ModuleFile> modules{1};
  std::vector<PythonFunction> python_functions{1};
  std::vector<record::Place> places{1};
  std::vector<PlaceNode> nodes{1};
  std::vector<ImageSite> sites{1};
  std::vector<std::string> thread_names{1};
  std::map<std::string, std::int64_t> python_files_seen_ns;  ///< The user's, by the wall clock.
  std::vector<record::Lifetime> lifetimes;
  std::vector<record::Failure> failures;
  std::vector<WithText<record::Phase>> phases;
  std::vector<record::PhaseHolders> phase_holders;  ///< A later list replaces an earlier one.
  std::vector<record::Span> spans;
  std::vector<WithText<record::Launch>> launches;
  std::vector<WithText<record::Device>> devices;
  std::vector<WithText<record::Bundle>> bundles;
  std::vector<record::Signal> signals;
  std::vector<record::LoopThread> loop_threads;
  std::vector<record::LoopTally> loop_tallies;

  [[nodiscard]] bool runs_python() const { return python_functions.size() > 1; }
  [[nodiscard]] bool has(record::Flag flag) const { return (header.flags & flag) != 0; }
  [[nodiscard]] std::int64_t peak_of(Memory memory) const {
    return header.levels[memory].peak_bytes;
  }
};

/// Reads a record that may hold anything at all. Gives nothing if the probe never finished
/// starting it.
[[nodiscard]] std::optional<Image> read_image(std::istream& file);

}  // namespace peakmark
