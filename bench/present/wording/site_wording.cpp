#include "present/wording/site_wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "present/wording/text.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxCallers = 6;

/// Only a template's name starts with its return type. Other spaces are in "operator new", or in
/// Rust's "<Type as Trait>::method".
std::string without_return_type(const std::string& name) {
  if (name.starts_with('<')) return name;
  const std::size_t end = std::min(name.find("operator"), name.find('{'));
  return name.substr(name.substr(0, end).rfind(' ') + 1);
}

/// Keeps the end of a long name, where it differs from its neighbours.
std::string fitted_name(std::string name) {
  while (display_width(name) > kNameWidth && !name.starts_with('<')) {
    const std::size_t scope = name.find("::");
    if (scope == std::string::npos) break;
    name.erase(0, scope + 2);
  }
  return shortened(name, kNameWidth);
}

/// "<alloc::vec::Vec<f64> as app::Encode>::encode" gives "<Vec<f64> as Encode>::encode".
std::string without_rust_paths(std::string_view function) {
  const std::size_t end = function.starts_with('<') ? function.rfind(">::") : std::string::npos;
  if (end == std::string::npos) return std::string(function);
  std::string name;
  for (const char letter : function.substr(0, end)) {
    name += letter;
    if (name.ends_with("::")) name.resize(name.find_last_of("<>&*([, ") + 1);
  }
  return name.append(function.substr(end));
}

std::string base_name(const std::string& path) { return std::filesystem::path(path).filename(); }

}  // namespace

std::string short_name(std::string_view full_name) {
  const std::string shorter = without_rust_paths(full_name);
  const std::string_view function = shorter;
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  for (std::size_t i = 0; i < function.size(); ++i) {
    const std::string_view rest = function.substr(i);
    const char c = rest[0];
    if (depth == 0 && rest.starts_with(kAnonymous)) {
      i += kAnonymous.size() - 1;
    } else if (rest.starts_with("[abi:")) {
      i += std::min(rest.find(']'), rest.size());
    } else if (depth == 0 && name.ends_with("operator") && (c == '(' || c == '<' || c == '>')) {
      const std::size_t length =
          c == '(' ? 2 : std::min(rest.find_first_not_of("<>="), rest.size());
      name += rest.substr(0, length);
      i += length - 1;
    } else if (c == '(' || (c == '<' && !name.empty() && !name.ends_with('.'))) {
      // Rust starts with "<Type as Trait>", and Python has "load.<locals>.parse".
      ++depth;
    } else if (depth > 0) {
      if (c == ')' || (c == '>' && function[i - 1] != '-')) --depth;
    } else {
      name += c;
    }
  }
  name = name.substr(0, name.find(" [clone "));
  if (name.ends_with(" const")) name.resize(name.rfind(' '));
  name = without_return_type(name);
  return fitted_name(name.empty() ? std::string(function) : name);
}

std::string place_of(const Frame& frame) {
  // An imported trace has no offsets.
  if (frame.file.empty() && frame.offset == 0) return base_name(frame.module);
  if (frame.file.empty()) return fmt::format("{}+{:#x}", base_name(frame.module), frame.offset);
  return fmt::format("{}:{}", base_name(frame.file), frame.line);
}

std::string function_of(const Frame* frame) {
  if (frame == nullptr) return "(no stack)";
  return frame->function.empty() ? "(no name)" : short_name(frame->function);
}

std::string name_and_place(const Frame& frame) {
  if (frame.function.empty() || frame.function == "<module>") return place_of(frame);
  if (place_of(frame).empty()) return short_name(frame.function);
  return fmt::format("{} ({})", short_name(frame.function), place_of(frame));
}

std::string caller_name(const Frame& frame) {
  return frame.function.empty() || (frame.is_python && !frame.file.empty())
             ? place_of(frame)
             : short_name(frame.function);
}

std::string describe_origin(const StackTable& stacks, StackId stack) {
  const std::string_view package = stacks.allocating_package(stack);
  std::string place = package.empty() ? "" : fmt::format("in {}", package);
  if (!stacks.is_inferred(stack)) return place;
  return place + (place.empty() ? "inferred" : ", inferred");
}

std::vector<BlamedLine> blame_lines(const StackTable& stacks, const std::vector<Holder>& holders,
                                    const std::string& label) {
  std::vector<BlamedLine> lines;
  std::map<FrameIdentity, std::size_t> positions;
  std::vector<Holder> largest;
  for (const Holder& holder : holders) {
    const std::vector<const Frame*> frames =
        stacks.blame_and_callers(holder.stack, kMaxCallers + 1);
    const auto [entry, is_new] = positions.try_emplace(
        frames.empty() ? FrameIdentity() : line_identity(*frames[0]), lines.size());
    if (is_new) {
      lines.push_back({.label = label, .frames = frames});
      largest.push_back(holder);
    }
    if (holder.bytes > largest[entry->second].bytes) largest[entry->second] = holder;
    BlamedLine& line = lines[entry->second];
    line.bytes += static_cast<double>(holder.bytes);
    // A Python caller is shown by its line.
    const auto function = [](const Frame* frame) {
      return frame->is_python ? line_identity(*frame) : function_identity(*frame);
    };
    const auto common_end = std::ranges::mismatch(line.frames, frames, {}, function, function).in1;
    // Nameless calls on one line are one line, though they may not be one function.
    if (!frames.empty())
      line.frames.erase(std::max(common_end, line.frames.begin() + 1), line.frames.end());
  }
  for (std::size_t i = 0; i < lines.size(); ++i) {
    lines[i].note = describe_origin(stacks, largest[i].stack);
  }
  std::ranges::stable_sort(lines, std::greater(), &BlamedLine::bytes);
  return lines;
}

}  // namespace peakmark
