#include "formats/heaptrack_stacks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "formats/compression.hpp"
#include "symbols/symbolizer.hpp"

namespace peakmark {
namespace {

template <typename Entry>
const Entry& defined(const std::vector<Entry>& entries, std::uint64_t number, const char* what) {
  if (number < entries.size()) return entries[number];
  throw DamagedContent(fmt::format("{} {:x} is not defined", what, number));
}

/// heaptrack demangles a legacy Rust symbol as if it were C++, which leaves its escapes and hash.
bool is_half_demangled_rust(std::string_view name) {
  constexpr std::size_t kHashDigits = 16;
  const std::size_t hash = name.rfind("::h");
  return hash != name.npos && name.size() == hash + 3 + kHashDigits &&
         name.find_first_not_of("0123456789abcdef", hash + 3) == name.npos;
}

std::string readable_name(const std::string& name) {
  if (!is_half_demangled_rust(name)) return demangle(name);
  std::string symbol = "_ZN";
  for (std::size_t start = 0; start < name.size();) {
    const std::size_t end = std::min(name.find("::", start), name.size());
    symbol += std::to_string(end - start) + name.substr(start, end - start);
    start = end + 2;
  }
  symbol += 'E';
  const std::string readable = demangle(symbol);
  return readable == symbol ? name : readable;
}

}  // namespace

StackId HeaptrackStacks::stack_of(std::uint64_t trace) const {
  return defined(traces_, trace, "trace");
}

StackTable HeaptrackStacks::table() const {
  StackTable table{{frames_.begin(), frames_.end()}};
  for (const auto& [frame, caller] : nodes_) table.nodes.push_back({frame, caller});
  return table;
}

void HeaptrackStacks::add_address(std::span<const std::uint64_t> numbers) {
  if (numbers.size() < 2 || (numbers.size() > 3 && numbers.size() % 3 != 2)) {
    throw DamagedContent("a number is missing");
  }
  const auto number_at = [&](std::size_t index) {
    return index < numbers.size() ? numbers[index] : 0;
  };
  const auto string_at = [&](std::size_t index) {
    return defined(strings_, number_at(index), "string");
  };
  std::vector<std::uint32_t>& frames = addresses_.emplace_back();
  for (std::size_t first = 2; frames.empty() || first < numbers.size(); first += 3) {
    const std::uint64_t line = number_at(first + 2);
    // The offset stays 0: the trace has the address in the process, but not the module's.
    Frame frame{.function = readable_name(string_at(first)),
                .file = string_at(first + 1),
                .line = line <= std::numeric_limits<int>::max() ? static_cast<int>(line) : 0,
                .module = string_at(1),
                .is_inlined = first + 3 < numbers.size()};
    frame.is_runtime = is_runtime_frame(frame);
    if (frame.function.empty()) frame.function = fmt::format("{:#x}", numbers[0]);
    frames.push_back(static_cast<std::uint32_t>(frames_.number_of(frame)));
  }
  std::ranges::reverse(frames);
}

void HeaptrackStacks::add_trace(std::uint64_t address, std::uint64_t caller) {
  StackId stack = stack_of(caller);
  for (const std::uint32_t frame : defined(addresses_, address, "address")) {
    stack = static_cast<StackId>(nodes_.number_of({frame, stack}));
  }
  traces_.push_back(stack);
}

}  // namespace peakmark
