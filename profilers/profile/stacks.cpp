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

FrameIdentity line_identity(const Frame& frame) {
  if (frame.file.empty()) return {frame.function, frame.module, frame.offset};
  return {frame.function, frame.file, static_cast<std::uint64_t>(frame.line)};
}

FrameIdentity function_identity(const Frame& frame) {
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
  const Frame* library = nullptr;
  for (StackId node = stack; node != kNoStack; node = nodes[node].caller) {
    const Frame& frame = frames[nodes[node].frame];
    if (frame.is_users()) return &frame;
    if (library == nullptr && !frame.is_runtime) library = &frame;
  }
  return library != nullptr ? library : &frames[nodes[stack].frame];
}

std::vector<const Frame*> StackTable::blame_and_callers(StackId stack, std::size_t most) const {
  const Frame* const blamed = blame(stack);
  std::vector<const Frame*> chain;
  for (; stack != kNoStack && chain.size() < most; stack = nodes[stack].caller) {
    const Frame& frame = frames[nodes[stack].frame];
    if (chain.empty() ? &frame != blamed : frame.is_runtime && !blamed->is_runtime) continue;
    // The compiler may split a function into a part that calls the rest.
    if (!chain.empty() && function_identity(frame) == function_identity(*chain.back())) continue;
    chain.push_back(&frame);
    if (frame.function == "main") break;
  }
  return chain;
}

}  // namespace peakmark
