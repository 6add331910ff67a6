#include "profile/profile.hpp"

namespace peakmark {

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
