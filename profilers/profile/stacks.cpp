#include "profile/stacks.hpp"

#include <algorithm>

namespace peakmark {
namespace {

/// Drops what a compiler adds to a name, and changes from one build to the next.
std::string lasting_name(std::string name) {
  for (const char* suffix : {" [clone ", ".constprop", ".isra", ".part", ".cold", ".lto_priv",
                             ".llvm.", " (.llvm.", " (.cold"}) {
    name.resize(std::min(name.find(suffix), name.size()));
  }
  constexpr std::size_t kRustHashLength = 19;  // "::h" and 16 hexadecimal digits.
  if (const std::size_t hash = name.rfind("::h");
      hash != std::string::npos && hash + kRustHashLength == name.size() &&
      name.find_first_not_of("0123456789abcdef", hash + 3) == std::string::npos) {
    name.resize(hash);
  }
  // Clang spells a lambda's type as "(lambda at FILE:LINE:COLUMN)".
  constexpr std::string_view kLambda = "(lambda at ";
  for (std::size_t at = name.find(kLambda); at != std::string::npos; at = name.find(kLambda, at)) {
    at += kLambda.size();
    name.erase(at, name.find(')', at) - at);
  }
  return name;
}

}  // namespace

std::string_view package_of(const Frame& frame) {
  constexpr std::string_view kFolder = "-packages/";
  const std::string_view path = frame.is_python ? frame.file : frame.module;
  const std::size_t at = path.rfind(kFolder);
  if (at == std::string_view::npos) return {};
  // A wheel keeps its libraries in NAME.libs.
  const std::string_view rest = path.substr(at + kFolder.size());
  return rest.substr(0, rest.find_first_of("/."));
}

FrameIdentity line_identity(const Frame& frame) {
  if (frame.file.empty()) return {frame.function, frame.module, frame.offset};
  return {frame.function, frame.file, static_cast<std::uint64_t>(frame.line)};
}

FrameIdentity function_identity(const Frame& frame) {
  if (frame.is_python) return {frame.function, frame.file};
  return {frame.function, frame.module, frame.function.empty() ? frame.offset : 0};
}

std::string lasting_identity(const Frame* frame) {
  if (frame == nullptr) return "";
  if (!frame->function.empty()) return lasting_name(frame->function);
  const std::string module = frame->module.substr(frame->module.rfind('/') + 1);
  const std::size_t suffix = module.find(".so");
  return "/" + module.substr(0, suffix == std::string::npos ? 0 : suffix);
}

std::vector<const Frame*> StackTable::frames_of(StackId stack) const {
  std::vector<const Frame*> result;
  for (; stack != kNoStack; stack = nodes[stack].caller) {
    result.push_back(&frames[nodes[stack].frame]);
  }
  return result;
}

const Frame* StackTable::blame(StackId stack) const {
  if (stack == kNoStack) return nullptr;
  const Frame* nameless = nullptr;
  const Frame* library = nullptr;
  const Frame* python = nullptr;
  std::string_view package;
  for (StackId node = stack; node != kNoStack; node = nodes[node].caller) {
    const Frame& frame = frames[nodes[node].frame];
    if (frame.is_users()) {
      // A Python line says more than native code that has none.
      if (frame.is_python || (nameless == nullptr && frame.line != 0)) return &frame;
      if (nameless == nullptr) nameless = &frame;
    } else if (frame.is_python && !frame.file.empty()) {
      // A program may be installed too. Its package is then the outermost.
      const std::string_view own = package_of(frame);
      if (python == nullptr || (!own.empty() && own != package)) python = &frame;
      if (!own.empty()) package = own;
    }
    if (library == nullptr && !frame.is_runtime) library = &frame;
  }
  for (const Frame* frame : {python, nameless, library}) {
    if (frame != nullptr) return frame;
  }
  return &frames[nodes[stack].frame];
}

bool StackTable::is_inferred(StackId stack) const {
  const Frame* const blamed = blame(stack);
  for (const Frame* frame : frames_of(stack)) {
    if (frame == blamed) break;
    if (frame->is_python && frame->function == kOtherThreadFunction) return true;
  }
  return false;
}

std::string_view StackTable::allocating_package(StackId stack) const {
  const Frame* const blamed = blame(stack);
  if (blamed == nullptr || !blamed->is_python) return {};
  std::string_view found;
  for (const Frame* frame : frames_of(stack)) {
    // A package's native part may be one of its own, as _duckdb is.
    if (frame == blamed || (!found.empty() && !found.starts_with('_'))) break;
    if (const std::string_view package = package_of(*frame); !package.empty()) found = package;
  }
  return found.substr(found.starts_with('_') ? 1 : 0);
}

std::vector<const Frame*> StackTable::blame_and_callers(StackId stack, std::size_t most) const {
  const Frame* const blamed = blame(stack);
  std::vector<const Frame*> chain;
  for (; stack != kNoStack && chain.size() < most; stack = nodes[stack].caller) {
    const Frame& frame = frames[nodes[stack].frame];
    if (chain.empty() ? &frame != blamed : frame.is_runtime && !blamed->is_runtime) continue;
    if (!chain.empty() && blamed->is_python && !(frame.is_python && frame.is_users())) continue;
    // The compiler may split a function into a part that calls the rest.
    if (!chain.empty() && function_identity(frame) == function_identity(*chain.back())) continue;
    chain.push_back(&frame);
    if (frame.function == "main") break;
  }
  return chain;
}

std::vector<Frame> StackTable::excerpt(StackId stack, std::size_t most) const {
  std::vector<Frame> copies;
  for (const Frame* frame : blame_and_callers(stack, most)) {
    if (!copies.empty() && frame->function.empty()) break;
    Frame& copy = copies.emplace_back(*frame);
    copy.is_inlined = false;
    if (!copy.file.empty()) copy.offset = 0;
  }
  return copies;
}

StackId StackWriter::add(const std::vector<Frame>& frames) {
  StackId stack = kNoStack;
  for (std::size_t i = frames.size(); i-- > 0;) {
    const Frame& frame = frames[i];
    const auto [number, is_new_frame] = frames_.try_emplace(frame, table_.frames.size());
    if (is_new_frame) table_.frames.push_back(frame);
    const auto [node, is_new] = nodes_.try_emplace({number->second, stack}, table_.nodes.size());
    if (is_new) table_.nodes.push_back({.frame = number->second, .caller = stack});
    stack = node->second;
  }
  return stack;
}

}  // namespace peakmark
