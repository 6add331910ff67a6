#include "present/documents/history_json.hpp"

#include "present/documents/comparison_documents.hpp"

namespace peakmark {
namespace {

std::optional<std::string> commit_of(const Night& night) {
  return night.first().git ? std::optional(night.first().git->commit) : std::nullopt;
}

void write_case_name(JsonWriter& json, const CaseName& name) {
  json.field("name", name.name).object_field("params", name.params);
  json.field("allocator", name.allocator);
}

void write_night(JsonWriter& json, const Night& night) {
  json.field("id", night.first().id).field("started_at", night.first().started_at);
  json.field("commit", commit_of(night)).field("dirty", night.is_dirty());
  json.field("complete", night.is_complete()).key("results").begin_array();
  for (const Entry& entry : night.entries) json.value(entry.results_file.native());
  json.end();
}

void write_change_point(JsonWriter& json, const Track& track, const Change& change) {
  const ChangePoint& point = change.point;
  json.field("night", point.index).field("before", point.before).field("after", point.after);
  json.field("from_night", point.last_before).field("to_night", point.first_after);
  json.field("from_commit", commit_of(track.nights[point.last_before]));
  json.field("to_commit", commit_of(track.nights[point.first_after]));
  json.field("gradual", point.is_gradual).field("confirmed", point.is_confirmed);
  json.field("system_changed", change.has_system_changed).key("accepted_because");
  change.acceptance ? json.value(track.acceptances[*change.acceptance].reason) : json.null();
}

}  // namespace

void write_history_json(const TextSink& sink, const History& history,
                        const std::vector<std::vector<Series>>& series) {
  JsonWriter json(sink);
  json.begin_object().list_field("tracks", history.tracks, [&](const Track& track) {
    json.spread_over_lines();
    json.field("suite", track.name.suite).field("machine", track.name.machine);
    json.list_field("nights", track.nights, [&](const Night& night) { write_night(json, night); });
    json.list_field("acceptances", track.acceptances, [&](const Acceptance& acceptance) {
      json.field("accepted_at", time_of_id(acceptance.id));
      json.field("night_id", acceptance.night).field("reason", acceptance.reason);
      json.list_field("cases", acceptance.cases,
                      [&](std::size_t index) { write_case_name(json, track.cases[index]); });
    });
    json.list_field("series", series[&track - history.tracks.data()], [&](const Series& one) {
      json.spread_over_lines();
      write_case_name(json, track.cases[one.case_index]);
      json.field("metric", one.metric).field("baseline_night", one.baseline_night);
      json.field("values", one.values);
      json.list_field("change_points", one.changes,
                      [&](const Change& change) { write_change_point(json, track, change); });
    });
  });
  json.field("skipped", history.skipped).end();
}

void write_bisect_json(const TextSink& sink, const BisectResult& result) {
  JsonWriter json(sink);
  const auto write_commit = [&](const Commit& commit) {
    json.field("commit", commit.hash).field("subject", commit.subject);
  };
  json.begin_object().key("first_bad");
  result.suspects.size() == 1 ? json.value(result.suspects[0].hash) : json.null();
  json.list_field("suspects", result.suspects, write_commit);
  json.list_field("steps", result.steps, [&](const BisectStep& step) {
    write_commit(step.commit);
    json.field("mark", name_of(step.mark)).field("reason", step.reason);
  });
  json.field("compared_with", result.before.hash);
  write_comparison(json.key("comparison"), result.comparison);
  json.end();
}

}  // namespace peakmark
