#include "symbols/allocator_insides.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <map>
#include <set>
#include <unordered_map>

#include "symbols/direct_calls.hpp"
#include "symbols/runtime_frames.hpp"
#include "symbols/symbolizer.hpp"

namespace peakmark {
namespace {

/// Which of a frame's callees are the inside of an allocator.
enum class Reach : std::uint8_t { none, not_named_users, all };

/// Parsing a name is slow, and few have these letters.
bool may_name_allocator(std::string_view name) { return name.find("lloc") != name.npos; }

Reach reach_of(const Frame& frame) {
  if (!frame.is_runtime || !may_name_allocator(frame.function) ||
      !Function(frame.function, "").is_allocator(frame.file, frame.is_inlined)) {
    return Reach::none;
  }
  // Without debug information only its name has spoken, as it would for `test_malloc`.
  return frame.file.empty() ? Reach::not_named_users : Reach::all;
}

/// The allocators among the functions that start at these addresses.
std::map<std::uint64_t, Reach> allocators_at(const ElfFile& file,
                                             const std::set<std::uint64_t>& addresses) {
  std::set<std::uint64_t> likely;
  for (const FunctionSymbol& symbol : file.function_symbols()) {
    if (addresses.contains(symbol.address) && may_name_allocator(symbol.name)) {
      likely.insert(symbol.address);
    }
  }
  const std::vector<std::uint64_t> starts(likely.begin(), likely.end());
  const NamedAddresses named = name_addresses({file.path()}, starts);
  std::map<std::uint64_t, Reach> allocators;
  for (std::size_t index = 0; index < starts.size(); ++index) {
    allocators[starts[index]] = reach_of(named.frames[index].back());
  }
  return allocators;
}

/// For each frame, the reach of the allocator that it calls. One that ends in a tail call is not in
/// the stack, but its caller's instruction still leads to it.
std::vector<Reach> reach_of_callees(const StackTable& table) {
  std::vector<bool> is_seen(table.frames.size());
  std::map<std::string_view, std::vector<std::uint32_t>> callers_by_module;
  for (const StackNode& node : table.nodes) {
    const Frame& callee = table.frames[node.frame];
    if (node.caller == kNoStack || callee.is_runtime || callee.is_inlined) continue;
    const std::uint32_t caller = table.nodes[node.caller].frame;
    if (is_seen[caller] || table.frames[caller].module != callee.module) continue;
    is_seen[caller] = true;
    callers_by_module[callee.module].push_back(caller);
  }
  std::vector<Reach> reach(table.frames.size());
  for (const auto& [module, callers] : callers_by_module) {
    const std::unique_ptr<ElfFile> file = ElfFile::open(module);
    if (!file) continue;
    const DirectCalls calls(*file);
    std::set<std::uint64_t> targets;
    for (const std::uint32_t caller : callers) {
      targets.insert(calls.target_of(table.frames[caller].offset));
    }
    std::map<std::uint64_t, Reach> allocators = allocators_at(*file, targets);
    for (const std::uint32_t caller : callers) {
      reach[caller] = allocators[calls.target_of(table.frames[caller].offset)];
    }
  }
  return reach;
}

bool is_named_by(const std::string& pattern, const Frame& frame) {
  const auto matches = [&](std::string_view text) {
    return !text.empty() && fnmatch(pattern.c_str(), std::string(text).c_str(), 0) == 0;
  };
  const auto name_in = [](std::string_view path) { return path.substr(path.rfind('/') + 1); };
  return !(frame.module.empty() && frame.file.empty()) && !pattern.empty() &&
         (frame.function == pattern || matches(qualified_name(frame.function)) ||
          matches(name_in(frame.file)) || matches(name_in(frame.module)));
}

}  // namespace

void pass_over_allocators(StackTable& table, const std::vector<std::string>& wrappers,
                          std::vector<std::string>& warnings) {
  std::vector<Frame>& frames = table.frames;
  std::vector<Reach> frame_reach;
  frame_reach.reserve(frames.size());
  for (const Frame& frame : frames) frame_reach.push_back(reach_of(frame));
  const std::vector<Reach> callee_reach = reach_of_callees(table);
  for (const std::string& pattern : wrappers) {
    bool is_used = frames.empty();
    for (std::size_t index = 0; index < frames.size(); ++index) {
      if (!is_named_by(pattern, frames[index])) continue;
      frames[index].is_runtime = is_used = true;
      if (!frames[index].is_python) frame_reach[index] = Reach::all;
    }
    if (is_used) continue;
    warnings.push_back(fmt::format(
        "--wrapper {} names no function, source file or library in any stack. Give the whole "
        "name, with its namespace, or use * for a part of it.",
        pattern));
  }

  // A function may also be called from outside the allocator, so its frame there is a copy.
  std::unordered_map<std::uint32_t, std::uint32_t> copies;
  std::vector<Reach> node_reach(table.nodes.size());
  for (std::size_t id = 0; id < table.nodes.size(); ++id) {
    StackNode& node = table.nodes[id];
    const Frame& frame = frames[node.frame];
    Reach reach = node.caller == kNoStack ? Reach::none : node_reach[node.caller];
    if (reach != Reach::none &&
        (frame.module != frames[table.nodes[node.caller].frame].module ||
         (reach == Reach::not_named_users && frame.is_users() && !frame.function.empty()))) {
      reach = Reach::none;
    }
    node_reach[id] = std::max({reach, frame_reach[node.frame], callee_reach[node.frame]});
    if (reach == Reach::none || frame.is_runtime) continue;
    const auto [copy, is_new] = copies.try_emplace(node.frame, frames.size());
    if (is_new) frames.emplace_back(Frame(frame)).is_runtime = true;
    node.frame = copy->second;
  }
}

}  // namespace peakmark
