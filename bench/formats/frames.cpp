#include "formats/frames.hpp"

#include <fmt/format.h>

#include "model/utf8.hpp"

namespace peakmark {

std::string frame_name(const Frame& frame) {
  // A script's lines are all in one function, and not every format has a field for the line.
  if (frame.is_python && !frame.file.empty()) {
    return valid_utf8(fmt::format("{} ({}:{})", frame.function,
                                  frame.file.substr(frame.file.rfind('/') + 1), frame.line));
  }
  if (!frame.function.empty()) return valid_utf8(frame.function);
  const std::string module = frame.module.substr(frame.module.rfind('/') + 1);
  return fmt::format("{}+{:#x}", module.empty() ? "[unknown]" : valid_utf8(module), frame.offset);
}

Calls::Step Calls::innermost(StackId stack) {
  if (stack == kNoStack) return {all.number_of({&kNoStackFrame}), kNoStack};
  std::optional<Step>& step = steps_[stack];
  if (step) return *step;
  Frames frames;
  do {
    frames.push_back(&table_.frames[table_.nodes[stack].frame]);
    stack = table_.nodes[stack].caller;
  } while (frames.back()->is_inlined && stack != kNoStack);
  return step.emplace(Step{all.number_of(frames), stack});
}

}  // namespace peakmark
