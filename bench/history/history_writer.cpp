#include <algorithm>

#include "base/errors.hpp"
#include "history/history_files.hpp"
#include "history/layout.hpp"
#include "model/json_writer.hpp"
#include "model/names.hpp"
#include "model/results_file.hpp"
#include "model/secrets.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

void begin_file(JsonWriter& json, std::string_view format, const TrackName& track,
                const std::string& id) {
  json.begin_object().field("format", format).field("version", kHistoryVersion).field("id", id);
  json.field("suite", track.suite).field("machine", track.machine);
}

void write_case_name(JsonWriter& json, const CaseName& name) {
  json.field("name", name.name).key("params").begin_array(kOneLine);
  for (const auto& [parameter, value] : name.params) {
    json.begin_object().field("name", parameter).field("value", value).end();
  }
  json.end().field("allocator", name.allocator);
}

void write_ties(JsonWriter& json, const Entry& entry) {
  json.field("sequence", entry.sequence).field("committed_at", entry.committed_at);
  json.key("commit_links").begin_array();
  for (const auto& [ancestor, commit] : entry.links) {
    json.begin_object(kOneLine).field("ancestor", ancestor).field("commit", commit).end();
  }
  json.end().field("host", entry.host).field("continues", entry.continues).key("follows");
  entry.follows.empty() ? json.null() : json.value(entry.follows);

  std::map<std::size_t, std::size_t> positions;
  for (std::size_t i = 0; i < entry.readings.size(); ++i) {
    positions[entry.readings[i].case_index] = i;
  }
  json.key("rests_on").begin_array();
  for (const auto& [id, cases] : entry.rests_on) {
    json.begin_object(kOneLine).field("night", id).key("cases").begin_array();
    for (const std::size_t index : cases) json.value(positions.at(index));
    json.end().end();
  }
  json.end();
}

void write_readings(JsonWriter& json, const Track& track, const Entry& entry) {
  json.field("metrics", entry.metrics).object_field("meanings", entry.meanings);
  json.key("cases").begin_array();
  for (const Reading& reading : entry.readings) {
    write_case_name(json.begin_object(kOneLine), track.cases[reading.case_index]);
    json.field("tolerances", *reading.tolerances).field("status", name_of(reading.status));
    if (reading.has_killed_child) json.field("killed_child", true);
    if (reading.has_idle_passes) json.field("idle_passes", true);
    if (reading.has_setup) json.field("setup", true);
    json.field("medians", reading.values).field("ranges", reading.ranges).end();
  }
  json.end();
}

}  // namespace

void store_entry(const fs::path& history, const Track& track, const Entry& entry,
                 const Results& results) {
  const fs::path drafts = unfinished_folder(history);
  make_folder(entry.results_file.parent_path());
  write_durably(entry.results_file, drafts,
                [&](const TextSink& sink) { write_results(sink, results); });
  const auto write_night = [&](const TextSink& sink) {
    JsonWriter json(sink);
    begin_file(json, kNightFormat, track.name, entry.id);
    json.field("started_at", entry.started_at).key("git");
    if (entry.git) {
      json.begin_object(kOneLine).field("commit", entry.git->commit);
      json.field("dirty", entry.git->is_dirty).end();
    } else {
      json.null();
    }
    json.field("system", entry.system.description).field("cpu_count", entry.system.cpu_count);
    json.field("shard", entry.shard).field("shard_count", entry.shard_count);
    write_ties(json, entry);
    write_readings(json, track, entry);
    json.end();
  };
  // Last, since it is what makes the night exist.
  try {
    write_durably(file_of(history, track.name, entry.id, kNightSuffix), drafts, write_night);
  } catch (const InputError&) {
    // Alone, the results would pass for a night that was lost.
    std::error_code ignored;
    fs::remove(entry.results_file, ignored);
    throw;
  }
}

bool is_stored(const fs::path& history, const std::string& suite, const std::string& id) {
  std::error_code ignored;
  const fs::directory_iterator tracks(history / suite_folder(suite), ignored);
  return std::any_of(begin(tracks), end(tracks), [&](const fs::path& folder) {
    return fs::exists(folder / (id + std::string(kNightSuffix)), ignored);
  });
}

void store_acceptance(const fs::path& history, const Track& track, const Acceptance& acceptance) {
  const fs::path file = file_of(history, track.name, acceptance.id, kAcceptanceSuffix);
  make_folder(file.parent_path());
  write_durably(file, unfinished_folder(history), [&](const TextSink& sink) {
    JsonWriter json(sink);
    begin_file(json, kAcceptanceFormat, track.name, acceptance.id);
    json.field("sequence", acceptance.sequence);
    json.field("night", acceptance.night).field("reason", masked(acceptance.reason));
    json.key("cases").begin_array();
    for (const std::size_t index : acceptance.cases) {
      write_case_name(json.begin_object(kOneLine), track.cases[index]);
      json.end();
    }
    json.end().end();
  });
}

}  // namespace peakmark
