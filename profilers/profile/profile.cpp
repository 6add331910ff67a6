#include "profile/profile.hpp"

namespace peakmark {

std::vector<const Frame*> StackTable::frames_of(StackId stack) const {
  std::vector<const Frame*> result;
  for (; stack != kNoStack; stack = nodes[stack].caller) {
    result.push_back(&frames[nodes[stack].frame]);
  }
  return result;
}

const Frame* StackTable::blame(StackId stack) const {
  if (stack == kNoStack) return nullptr;
  for (StackId node = stack; node != kNoStack; node = nodes[node].caller) {
    const Frame& frame = frames[nodes[node].frame];
    if (!frame.is_runtime) return &frame;
  }
  return &frames[nodes[stack].frame];
}

const Process* Profile::largest_process(std::string_view metric_name) const {
  const Process* largest = nullptr;
  std::optional<double> most;
  for (const Process& process : processes) {
    const std::optional<double> value = value_of(process.metrics, metric_name);
    if (value > most) {
      most = value;
      largest = &process;
    }
  }
  return largest;
}

}  // namespace peakmark
