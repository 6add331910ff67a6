#include "suite/settings.hpp"

#include <algorithm>
#include <array>
#include <peakmark/size.hpp>

#include "suite/complaints.hpp"
#include "suite/values.hpp"

namespace peakmark {
namespace {

double parse_switch(std::string_view /*text*/) { return 1; }
double parse_repeat_count(std::string_view text) { return parse_repeats(text); }
double parse_byte_limit(std::string_view text) {
  return std::min(static_cast<double>(parse_size(text)), 0x1p62);
}

/// A limit of 0 is none.
template <auto Limit>
void set_limit(double value, Case& spec) {
  if (value != 0) spec.launch.limits.*Limit = value;
}

constexpr auto kSettings = std::to_array<Setting>({
    {"--repeats", "N", "Repeats of each case [3; fewer for a timed loop that has no noise]",
     parse_repeat_count,
     [](double count, Case& spec) {
       spec.repeats = count != 0 ? static_cast<int>(count) : 3;
       spec.repeats_only_noise = count == 0;
     }},
    {"--timeout", "TIME", "End a command after this long, as in 90 or 10m", parse_seconds,
     set_limit<&Limits::timeout_seconds>},
    {"--limit-footprint", "SIZE",
     "End the job when its footprint passes this, as a container would", parse_byte_limit,
     set_limit<&Limits::footprint_bytes>},
    {"--limit-heap", "SIZE", "Fail the allocation that would take a process's heap past this",
     parse_byte_limit, set_limit<&Limits::heap_bytes>},
    {"--limit-rss", "SIZE", "End the process tree when its RSS passes this", parse_byte_limit,
     set_limit<&Limits::rss_bytes>},
    {"--limit-device", "SIZE",
     "Fail the allocation that would take a process's GPU memory past this", parse_byte_limit,
     set_limit<&Limits::device_bytes>},
    {"--stacks", "", "Record who allocated, as `profile` does", parse_switch,
     [](double on, Case& spec) {
       spec.launch.probe = on != 0 ? ProbeMode::stacks : ProbeMode::counts;
     }},
    {"--all-stacks", "", "Save even the smallest stacks and processes one by one", parse_switch,
     [](double on, Case& spec) { spec.keeps_all_stacks = on != 0; }},
    {"--single-pass", "", "Take RSS and time under the probe, not from a second pass", parse_switch,
     [](double on, Case& spec) { spec.has_unprobed_pass = on == 0; }},
});

}  // namespace

std::string Setting::suite_key() const {
  std::string key(flag + 2);
  std::ranges::replace(key, '-', '_');
  return key;
}

std::span<const Setting> all_settings() { return kSettings; }

void parse_settings(const TypedSettings& typed, Settings& settings) {
  for (const Setting& setting : kSettings) {
    const auto text = typed.find(setting.flag);
    if (text == typed.end()) continue;
    settings[setting.flag] = at_place(setting.flag, [&] { return setting.parse(text->second); });
  }
}

void apply_settings(Case& spec) {
  for (const Setting& setting : kSettings) {
    const double value = spec.settings.try_emplace(setting.flag, setting.by_default).first->second;
    setting.apply(value, spec);
    if (value == setting.by_default) spec.settings.erase(setting.flag);
  }
  // A second pass would run free of the probe's limits. One iteration of a benchmark has no time
  // worth taking, and may end before a sample: only the probe can tell its footprint.
  if (spec.launch.limits.has_memory_limit() || spec.kind == CaseKind::gbench) {
    spec.has_unprobed_pass = false;
  }
}

}  // namespace peakmark
