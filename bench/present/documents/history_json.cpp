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
  const Entry& first = night.first();
  json.begin_object(kOneLine).field("id", first.id).field("started_at", first.started_at);
  json.field("commit", commit_of(night)).field("dirty", night.is_dirty());
  json.field("complete", night.is_complete()).key("results").begin_array();
  for (const Entry& entry : night.entries) json.value(entry.results_file.native());
  json.end().end();
}

void write_acceptance(JsonWriter& json, const Track& track, const Acceptance& acceptance) {
  json.begin_object(kOneLine).field("accepted_at", time_of_id(acceptance.id));
  json.field("night_id", acceptance.night).field("reason", acceptance.reason);
  json.key("cases").begin_array();
  for (const std::size_t index : acceptance.cases) {
    write_case_name(json.begin_object(), track.cases[index]);
    json.end();
  }
  json.end().end();
}

void write_change_point(JsonWriter& json, const Track& track, const Change& change) {
  const ChangePoint& point = change.point;
  json.begin_object(kOneLine).field("night", point.index);
  json.field("before", point.before).field("after", point.after);
  json.field("from_night", point.last_before).field("to_night", point.first_after);
  json.field("from_commit", commit_of(track.nights[point.last_before]));
  json.field("to_commit", commit_of(track.nights[point.first_after]));
  json.field("gradual", point.is_gradual).field("confirmed", point.is_confirmed);
  json.field("system_changed", change.has_system_changed).key("accepted_because");
  change.acceptance ? json.value(track.acceptances[*change.acceptance].reason) : json.null();
  json.end();
}

void write_saved_series(JsonWriter& json, const Track& track, const Series& series) {
  write_case_name(json.begin_object(), track.cases[series.case_index]);
  json.field("metric", series.metric).field("baseline_night", series.baseline_night);
  json.field("values", series.values).key("change_points").begin_array();
  for (const Change& change : series.changes) write_change_point(json, track, change);
  json.end().end();
}

}  // namespace

void write_history_json(const TextSink& sink, const History& history,
                        const std::vector<std::vector<Series>>& series) {
  JsonWriter json(sink);
  json.begin_object().key("tracks").begin_array();
  for (std::size_t i = 0; i < history.tracks.size(); ++i) {
    const Track& track = history.tracks[i];
    json.begin_object().field("suite", track.name.suite).field("machine", track.name.machine);
    json.key("nights").begin_array();
    for (const Night& night : track.nights) write_night(json, night);
    json.end().key("acceptances").begin_array();
    for (const Acceptance& accepted : track.acceptances) write_acceptance(json, track, accepted);
    json.end().key("series").begin_array();
    for (const Series& one : series[i]) write_saved_series(json, track, one);
    json.end().end();
  }
  json.end().field("skipped", history.skipped).end();
}

void write_bisect_json(const TextSink& sink, const BisectResult& result) {
  JsonWriter json(sink);
  const auto begin_commit = [&](const Commit& commit) -> JsonWriter& {
    return json.begin_object(kOneLine)
        .field("commit", commit.hash)
        .field("subject", commit.subject);
  };
  json.begin_object().key("first_bad");
  result.suspects.size() == 1 ? json.value(result.suspects[0].hash) : json.null();
  json.key("suspects").begin_array();
  for (const Commit& commit : result.suspects) begin_commit(commit).end();
  json.end().key("steps").begin_array();
  for (const BisectStep& step : result.steps) {
    begin_commit(step.commit).field("mark", name_of(step.mark)).field("reason", step.reason).end();
  }
  json.end().field("compared_with", result.before.hash);
  write_comparison(json.key("comparison"), result.comparison);
  json.end();
}

}  // namespace peakmark
