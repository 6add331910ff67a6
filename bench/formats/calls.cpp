#include "formats/calls.hpp"

#include "formats/frame_name.hpp"

namespace peakmark {

Calls::Step Calls::innermost(StackId stack) {
  static const Frame kStandIn{.function = std::string(kNoStackName)};
  if (stack == kNoStack) return {calls_.number_of({&kStandIn}), kNoStack};

  std::optional<Step>& step = steps_[stack];
  if (step) return *step;
  Frames frames;
  do {
    frames.push_back(&table_.frames[table_.nodes[stack].frame]);
    stack = table_.nodes[stack].caller;
  } while (frames.back()->is_inlined && stack != kNoStack);
  return step.emplace(Step{calls_.number_of(frames), stack});
}

}  // namespace peakmark
