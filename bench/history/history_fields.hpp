#pragma once

#include <cmath>

#include "history/history.hpp"
#include "model/results_fields.hpp"

// How nights and acceptances are saved: docs/history-format.md. A file names its track and spells
// out its cases, which in memory all the nights of a track share.

namespace peakmark {

/// Rises only when an older reader would misread a file. Readers ignore fields that they lack.
inline constexpr int kHistoryVersion = 1;

struct SavedReading {
  CaseName name;
  std::vector<std::string> tolerances;
  Reading reading;
};

struct NightFile {
  static constexpr const char* kFormat = "peakmark-night";
  TrackName track;
  Entry entry;  ///< Without its readings.
  std::vector<SavedReading> cases;
};

struct AcceptanceFile {
  static constexpr const char* kFormat = "peakmark-acceptance";
  TrackName track;
  Acceptance acceptance;  ///< Without its cases.
  std::vector<CaseName> cases;
};

struct NullIsNan {};

template <std::floating_point Number>
void read_json(const JsonValue& json, Number& number, const NullIsNan&) {
  number = static_cast<Number>(json.is_null() ? std::nan("") : json.number());
}

struct AsId {};

inline void read_json(const JsonValue& json, std::string& id, const AsId&) {
  id = json.text();
  if (!is_id(id)) json.reject("should look like 20310131T235959.000001Z-5f3a9c1e");
}

void fields(auto& field, Is<CaseName> auto& name) {
  field("name", name.name);
  field("params", name.params);
  field("allocator", name.allocator);
}

void fields(auto& field, Is<SavedReading> auto& saved, const Entry& entry) {
  auto& reading = saved.reading;
  fields(field, saved.name);
  field("tolerances", saved.tolerances);
  field("status", reading.status);
  field.unless_empty("killed_child", reading.has_killed_child);
  field.unless_empty("idle_passes", reading.has_idle_passes);
  field.unless_empty("bundled_heap", reading.has_bundled_heap);
  field.unless_empty("setup", reading.has_setup);
  field.unless_empty("setup_digest", reading.setup_digest);
  field("medians", reading.values, NullIsNan());
  field.require(reading.values.size() == entry.metrics.size(), "medians",
                "should match the metrics");
  field.added("ranges", reading.ranges, NullIsNan());
  field.require(reading.ranges.empty() || reading.ranges.size() == entry.metrics.size(), "ranges",
                "should match the metrics");
}

void fields(auto& field, Is<CommitLink> auto& link) {
  field("ancestor", link.ancestor);
  field("commit", link.commit);
}

void fields(auto& field, Is<Dependency> auto& dependency, std::size_t case_count) {
  field("night", dependency.night, AsId());
  field("cases", dependency.cases);
  const auto is_case = [&](std::size_t position) { return position < case_count; };
  field.require(std::ranges::all_of(dependency.cases, is_case), "cases",
                "should be positions in the night's cases");
}

/// `content` is the file's entry or acceptance.
void common_fields(auto& field, auto& file, auto& content) {
  std::string format = file.kFormat;
  int version = kHistoryVersion;
  field.spread_over_lines();
  field("format", format);
  field.require(format == file.kFormat, "format", std::string("is not ") + file.kFormat);
  field("version", version);
  field.require(version <= kHistoryVersion, "version", "is newer, and needs a newer peakmark");
  field("id", content.id, AsId());
  field("suite", file.track.suite);
  field("machine", file.track.machine);
  field.added("sequence", content.sequence);
  field.require(content.sequence >= 0 && std::in_range<int>(content.sequence), "sequence",
                "should be a count");
}

void fields(auto& field, Is<NightFile> auto& file) {
  auto& entry = file.entry;
  common_fields(field, file, entry);
  field("started_at", entry.started_at);
  field("git", entry.git);
  field("system", entry.system.description);
  field.added("cpu_count", entry.system.cpu_count);
  field("shard", entry.shard);
  field("shard_count", entry.shard_count);
  field.require(entry.shard >= 1 && entry.shard <= entry.shard_count, "shard",
                "should be from 1 to shard_count");
  field("committed_at", entry.committed_at);
  field.added("commit_links", entry.links);
  field("host", entry.host);
  field.added("continues", entry.continues);
  field("follows", entry.follows, AsId());
  field("metrics", entry.metrics);
  field.added("meanings", entry.definitions);
  field("cases", file.cases, entry);
  field.added("rests_on", entry.rests_on, file.cases.size());
}

void fields(auto& field, Is<AcceptanceFile> auto& file) {
  common_fields(field, file, file.acceptance);
  field("night", file.acceptance.night, AsId());
  field("reason", file.acceptance.reason);
  field("cases", file.cases);
}

}  // namespace peakmark
