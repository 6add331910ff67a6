#include <cmath>

#include "model/json_fields.hpp"
#include "model/names.hpp"

namespace peakmark {
namespace {

StackId read_stack(const JsonValue& value, const StackTable& table) {
  return value.is_null() ? kNoStack : value.index_below(table.nodes.size());
}

StackTable read_stack_table(const JsonValue& profile) {
  const std::vector<std::string> strings = profile["strings"].texts();
  const auto string_at = [&](const JsonValue& index) {
    return strings[index.index_below(strings.size())];
  };
  StackTable table;
  for (const JsonValue& frame : profile["frames"].items()) {
    const std::vector<JsonValue> row = frame.items(7);
    table.frames.push_back({string_at(row[0]), string_at(row[1]), row[2].small_integer(),
                            string_at(row[3]), row[4].unsigned_integer(), row[5].boolean(),
                            row[6].boolean()});
  }
  // A caller must be among the nodes read so far, which rules out cycles.
  for (const JsonValue& node : profile["stacks"].items()) {
    const std::vector<JsonValue> row = node.items(2);
    table.nodes.push_back({row[0].index_below(table.frames.size()), read_stack(row[1], table)});
  }
  return table;
}

std::optional<Lifetime> read_lifetime(const JsonValue& value) {
  if (value.is_null()) return std::nullopt;
  const std::vector<JsonValue> row = value.items(5);
  const Lifetime life{row[0].integer(), row[1].integer(), row[2].integer(), row[3].integer(),
                      row[4].integer()};
  if (life.first_tick < 0 || life.first_tick > life.peak_tick || life.peak_tick >= life.fall_tick ||
      life.fall_tick > life.end_tick) {
    value.reject("should have its ticks in rising order");
  }
  return life;
}

Site read_site(const JsonValue& site, const StackTable& table) {
  const std::vector<JsonValue> row = site.items(8);
  return {.memory = row[0].enumerator<Memory>(kMemoryNames),
          .stack = read_stack(row[1], table),
          .bytes_at_peak = row[2].integer(),
          .highest_bytes = row[3].integer(),
          .allocations = row[4].integer(),
          .allocated_bytes = row[5].integer(),
          .leaked_bytes = row[6].integer(),
          .resident_bytes = row[7].integer_or_null(),
          .lifetime = row.size() > 8 ? read_lifetime(row[8]) : std::nullopt};
}

FailedAllocation read_failure(const JsonValue& object, const StackTable& table) {
  FailedAllocation failure{.bytes = object["bytes"].unsigned_integer(),
                           .stack = read_stack(object["stack"], table),
                           .count = object["count"].integer(),
                           .was_refused = object["refused"].boolean(),
                           .live_bytes = object["live_bytes"].integer(),
                           .needed_bytes = object["needed_bytes"].unsigned_integer()};
  if (const auto memory = object.find("memory")) {
    failure.memory = memory->enumerator<Memory>(kMemoryNames);
  }
  for (const JsonValue& holder : object["holders"].items()) {
    failure.holders.push_back({read_stack(holder["stack"], table), holder["bytes"].integer()});
  }
  return failure;
}

DeviceUse read_device(const JsonValue& object) {
  DeviceUse device;
  device.api = object["api"].text();
  device.name = object["name"].text();
  device.peak_bytes = object["peak_bytes"].integer();
  device.allocations = object["allocations"].integer();
  device.shares_host_memory = object["shares_host_memory"].boolean();
  device.is_estimate = object["estimate"].boolean();
  return device;
}

Process read_process(const JsonValue& object, const StackTable& table) {
  Process process;
  process.pid = object["pid"].small_integer();
  process.parent_pid = object["parent_pid"].small_integer();
  process.command = object["command"].texts();
  process.start_seconds = object["start_seconds"].number();
  process.metrics = read_metrics(object["metrics"]);
  process.unmeasured_reason = object["unmeasured_reason"].text();
  if (const auto signal = object.find("killed_by")) process.killed_by = read_signal(*signal);
  for (const JsonValue& site : object["sites"].items()) {
    process.sites.push_back(read_site(site, table));
  }
  for (const JsonValue& failure : object["failed_allocations"].items()) {
    process.failed_allocations.push_back(read_failure(failure, table));
  }
  if (const auto devices = object.find("devices")) {
    for (const JsonValue& device : devices->items()) process.devices.push_back(read_device(device));
  }
  return process;
}

AllocatorStatistics read_statistics(const JsonValue& object) {
  AllocatorStatistics statistics;
  for (const auto& [name, value] : object.members()) statistics[name] = value.integer();
  return statistics;
}

PhaseSpan read_phase_span(const JsonValue& object) {
  PhaseSpan span;
  span.name = object["name"].text();
  span.pid = object["pid"].small_integer();
  span.start_seconds = object["start_seconds"].number();
  span.end_seconds = object["end_seconds"].number();
  span.allocator_at_start = read_statistics(object["allocator_at_start"]);
  span.allocator_at_end = read_statistics(object["allocator_at_end"]);
  return span;
}

RssBreakdown read_rss_breakdown(const JsonValue& object) {
  RssBreakdown breakdown{object["pid"].small_integer(), object["seconds"].number()};
  for (const auto& [name, member] : kRssBreakdownFields) breakdown.*member = object[name].integer();
  return breakdown;
}

}  // namespace

int read_signal(const JsonValue& name) {
  constexpr int kHighestSignal = 127;
  for (int number = 1; number <= kHighestSignal; ++number) {
    if (signal_name(number) == name.text()) return number;
  }
  name.reject("should name a signal");
}

Metrics read_metrics(const JsonValue& object) {
  Metrics metrics;
  for (const auto& [name, value] : object.members()) {
    std::optional<double>& figure = metrics[name];
    if (value.is_null()) continue;
    figure = value.number();
    if (std::abs(*figure) > 0x1p64) value.reject("is too large");
    if (!name.ends_with("_seconds") && *figure != std::trunc(*figure)) {
      value.reject("should be a whole number");
    }
  }
  return metrics;
}

Profile read_profile(const JsonValue& object) {
  Profile profile;
  profile.has_stacks = object["has_stacks"].boolean();
  profile.stacks = read_stack_table(object);
  for (const JsonValue& process : object["processes"].items()) {
    profile.processes.push_back(read_process(process, profile.stacks));
  }
  for (const JsonValue& point : object["timeline"].items()) {
    const std::vector<JsonValue> row = point.items(5);
    profile.timeline.push_back({row[0].number(), row[1].integer_or_null(), row[2].integer_or_null(),
                                row[3].integer_or_null(), row[4].integer_or_null(),
                                row.size() > 5 ? row[5].integer_or_null() : std::nullopt});
  }
  for (const JsonValue& span : object["phase_spans"].items()) {
    profile.phase_spans.push_back(read_phase_span(span));
  }
  if (const auto breakdown = object.find("rss_breakdown")) {
    profile.rss_breakdown = read_rss_breakdown(*breakdown);
  }
  return profile;
}

}  // namespace peakmark
