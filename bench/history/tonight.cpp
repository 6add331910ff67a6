#include "history/tonight.hpp"

#include <algorithm>
#include <fstream>

#include "history/baselines.hpp"
#include "history/history_files.hpp"
#include "history/hosts.hpp"
#include "history/layout.hpp"
#include "history/lineage.hpp"
#include "history/night_order.hpp"
#include "history/readings.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

/// A later reader may have a shallow clone, or no repository at all.
void note_lineage(const Track& track, Entry& entry) {
  if (!entry.git) return;
  std::set<std::string> commits = commits_of(track);
  commits.insert(entry.git->commit);
  CommitFacts facts = facts_of_commit(entry.git->commit);
  entry.committed_at = facts.committed_at;
  entry.links = links_among(commits);
  entry.links.merge(facts.links);
  for (const Night& night : track.nights) {
    for (const Entry& other : night.entries) {
      for (const CommitLink& link : other.links) entry.links.erase(link);
    }
  }
}

/// So that a later night can tell if one of these is deleted.
void note_dependencies(const Track& track, std::size_t night, const Rules& rules, Entry& entry) {
  if (night > 0) entry.follows = track.nights[night - 1].first().id;
  const Baselines baselines(track, night, /*has_tonight=*/true);
  for (const Reading& reading : entry.readings) {
    const std::size_t index = reading.case_index;
    std::set<std::string> ids;
    if (const std::optional<Source> first = baselines.first(index)) ids.insert(first->entry->id);
    const std::vector<Tolerance> tolerances = tolerances_for(track, reading, rules.tolerances);
    for (const auto& [name, held] : baselines.gated(index, tolerances, entry)) {
      ids.insert({held.source.entry->id, held.witness.entry->id});
    }
    ids.erase(entry.id);
    for (const std::string& id : ids) entry.rests_on[id].push_back(index);
  }
}

/// Another run is between its two files, or was when the folder was read. Its journal goes last.
bool is_being_stored(const fs::path& history, const fs::path& results_file) {
  const std::string id = results_file.stem().stem();
  std::error_code ignored;
  for (const fs::directory_entry& journal :
       fs::directory_iterator(unfinished_folder(history), ignored)) {
    std::string running_id;
    if (std::ifstream(journal.path() / "run") >> running_id && running_id == id) return true;
  }
  return fs::exists(results_file.parent_path() / (id + std::string(kNightSuffix)), ignored);
}

void add_lost_ids(const std::vector<fs::path>& files, Tonight& tonight) {
  const TrackName& name = tonight.track.name;
  std::set<fs::path> folders{track_folder(name).filename()};
  for (const std::string& machine : tonight.track.former_machines) {
    folders.insert(track_folder({name.suite, machine}).filename());
  }
  for (const fs::path& file : files) {
    const std::string id = file.stem().stem();
    if (is_id(id) && folders.contains(file.parent_path().filename())) tonight.lost_ids.insert(id);
  }
  // The night after it has said whether any baseline rests on it.
  for (const Night& night : tonight.track.nights) tonight.lost_ids.erase(night.first().follows);
}

}  // namespace

const Entry& Tonight::entry() const {
  return *std::ranges::find(track.nights[night].entries, id, &Entry::id);
}

Tonight store_night(const fs::path& history, const NightName& name, const Results& results,
                    const Rules& rules) {
  History suite = read_suite_history(history, name.track.suite);
  TrackChoice choice =
      (name.is_host_name ? track_of_host : track_of_machine)(std::move(suite.tracks), name.track);
  Tonight tonight{.id = name.id,
                  .track = std::move(choice.track),
                  .is_new_host = choice.is_new_host,
                  .warnings = std::move(suite.skipped)};
  Track& track = tonight.track;
  add_lost_ids(suite.unreadable_nights, tonight);
  std::erase_if(suite.results_without_night,
                [&](const fs::path& file) { return is_being_stored(history, file); });
  // A shard's journal may be in another copy of the history.
  if (!results.shard) add_lost_ids(suite.results_without_night, tonight);

  Entry draft{.id = name.id,
              .sequence = next_sequence(track),
              .started_at = results.started_at,
              .git = results.git,
              .host = name.is_host_name ? std::optional(name.track.machine) : std::nullopt,
              .continues = std::move(choice.absorbed),
              .shard = results.shard ? results.shard->number : 1,
              .shard_count = results.shard ? results.shard->count : 1,
              .results_file = file_of(history, track.name, name.id, kResultsSuffix)};
  add_readings(results, rules.tolerances, track, draft);
  note_lineage(track, draft);
  track.nights.emplace_back().entries.push_back(std::move(draft));
  order_nights(track);
  tonight.night = nights_by_id(track).at(name.id);

  Entry& entry = *std::ranges::find(track.nights[tonight.night].entries, name.id, &Entry::id);
  note_dependencies(track, tonight.night, rules, entry);
  store_entry(history, track, entry, results);
  if (!results.shard) return tonight;

  // Read again, so that of shards that end together at least one sees the whole night.
  Track whole =
      track_of_machine(read_suite_history(history, track.name.suite).tracks, track.name).track;
  const std::map<std::string, std::size_t> nights = nights_by_id(whole);
  if (const auto found = nights.find(name.id); found != nights.end()) {
    tonight.night = found->second;
    track = std::move(whole);
  }
  return tonight;
}

}  // namespace peakmark
