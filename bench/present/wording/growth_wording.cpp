#include "present/wording/growth_wording.hpp"

#include <fmt/format.h>

#include <cmath>

#include "present/wording/wording.hpp"

namespace peakmark {

std::string format_rate(double bytes_per_second) {
  constexpr double kSlowBytesPerSecond = 16 << 10;
  const bool is_slow = std::abs(bytes_per_second) < kSlowBytesPerSecond;
  return fmt::format("{}{}/{}", bytes_per_second < 0 ? "-" : "+",
                     format_bytes(std::abs(bytes_per_second) * (is_slow ? 3600 : 1)),
                     is_slow ? "h" : "s");
}

std::string describe_time_to_limit(const GrowingSite& suspect) {
  constexpr double kDaySeconds = 24 * 3600;
  if (!suspect.seconds_to_limit) return "";
  const double seconds = *suspect.seconds_to_limit;
  if (seconds == 0) return "is at the limit";
  return "reaches the limit in " + (seconds < 3 * kDaySeconds
                                        ? format_seconds(seconds)
                                        : format_count(seconds / kDaySeconds) + " days");
}

std::vector<BlamedLine> growth_lines(const StackTable& stacks,
                                     const std::vector<GrowingSite>& suspects) {
  std::vector<BlamedLine> lines;
  for (const GrowingSite& suspect : suspects) {
    BlamedLine& line = lines.emplace_back(blame_lines(stacks, {{suspect.stack, suspect.bytes}},
                                                      std::string(name_of(suspect.memory)))[0]);
    if (line.blame() == nullptr) line.what = "many small stacks";
    line.share = format_rate(suspect.bytes_per_second);
    line.note = describe_time_to_limit(suspect);
  }
  return lines;
}

}  // namespace peakmark
