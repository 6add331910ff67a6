#include "profile/profile.hpp"

namespace peakmark {

std::int64_t PhasePeak::unlisted_bytes() const {
  std::int64_t left = bytes;
  for (const Holder& holder : holders) {
    if (holder.bytes < 0 || holder.bytes > left) return -1;
    left -= holder.bytes;
  }
  return left;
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

void Profile::for_each_stack(const std::function<void(StackId&)>& visit) {
  const auto visit_all = [&](auto& items) {
    for (auto& item : items) visit(item.stack);
  };
  for (Process& process : processes) {
    visit_all(process.sites);
    visit_all(process.failed_allocations);
    for (FailedAllocation& failure : process.failed_allocations) visit_all(failure.holders);
  }
  for (PhasePeak& peak : phase_peaks) visit_all(peak.holders);
  visit_all(holders);
  if (loop) visit_all(loop->sites);
  visit_all(timelapse.tracks);
}

}  // namespace peakmark
