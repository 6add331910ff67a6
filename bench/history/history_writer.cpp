#include <fmt/core.h>

#include <set>

#include "history/history_files.hpp"
#include "history/layout.hpp"
#include "model/json_fields.hpp"
#include "model/names.hpp"
#include "model/results_file.hpp"
#include "model/summary.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

fs::path file_of(const fs::path& history, const TrackName& track, std::string id,
                 std::string_view suffix) {
  return history / track_folder(track) / id.append(suffix);
}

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

std::string describe_system(const Results& results) {
  // Under Slurm, the machine that submitted the night did not measure it.
  const Machine& machine =
      results.cases.empty() ? results.machine : machine_of(results, results.cases[0]);
  return fmt::format("{}, Linux {}, {}, huge pages {}", machine.cpu, machine.kernel, machine.libc,
                     machine.huge_pages);
}

void write_medians(JsonWriter& json, const Results& results) {
  std::vector<Metrics> medians;
  std::set<std::string> names;
  for (const CaseResult& result : results.cases) {
    for (const auto& [name, value] : medians.emplace_back(summarize(result).metrics)) {
      names.insert(name);
    }
  }
  json.field("metrics", std::vector(names.begin(), names.end()));
  json.key("cases").begin_array();
  for (std::size_t i = 0; i < results.cases.size(); ++i) {
    json.begin_object(kOneLine);
    write_case_name(json, case_name_of(results.cases[i]));
    json.field("tolerances", results.cases[i].expectations.tolerances);
    json.field("status", name_of(results.cases[i].outcome.status)).key("medians").begin_array();
    for (const std::string& name : names) json.value(value_of(medians[i], name));
    json.end().end();
  }
  json.end();
}

}  // namespace

fs::path store_entry(const fs::path& history, const TrackName& track, const Entry& entry,
                     const Results& results) {
  const fs::path drafts = unfinished_folder(history);
  fs::path results_file = file_of(history, track, entry.id, kResultsSuffix);
  make_folder(results_file.parent_path());
  write_durably(results_file, drafts, [&](const TextSink& sink) { write_results(sink, results); });
  // Last, since it is what makes the night exist.
  write_durably(file_of(history, track, entry.id, kNightSuffix), drafts, [&](const TextSink& sink) {
    JsonWriter json(sink);
    begin_file(json, kNightFormat, track, entry.id);
    json.field("started_at", results.started_at).key("git");
    if (results.git) {
      json.begin_object(kOneLine).field("commit", results.git->commit);
      json.field("dirty", results.git->is_dirty).end();
    } else {
      json.null();
    }
    json.field("system", describe_system(results));
    json.field("shard", entry.shard).field("shard_count", entry.shard_count);
    write_medians(json, results);
    json.end();
  });
  return results_file;
}

bool is_stored(const fs::path& history, const TrackName& track, const std::string& id) {
  std::error_code ignored;
  return fs::exists(file_of(history, track, id, kNightSuffix), ignored);
}

void store_acceptance(const fs::path& history, const Track& track, const Acceptance& acceptance) {
  const fs::path file = file_of(history, track.name, acceptance.id, kAcceptanceSuffix);
  make_folder(file.parent_path());
  write_durably(file, unfinished_folder(history), [&](const TextSink& sink) {
    JsonWriter json(sink);
    begin_file(json, kAcceptanceFormat, track.name, acceptance.id);
    json.field("night", acceptance.night).field("reason", acceptance.reason);
    json.key("cases").begin_array();
    for (const std::size_t index : acceptance.cases) {
      write_case_name(json.begin_object(kOneLine), track.cases[index]);
      json.end();
    }
    json.end().end();
  });
}

}  // namespace peakmark
