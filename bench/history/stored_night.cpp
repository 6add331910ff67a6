#include "history/stored_night.hpp"

#include <algorithm>
#include <fstream>

#include "history/baselines.hpp"
#include "history/git.hpp"
#include "history/history_files.hpp"
#include "history/hosts.hpp"
#include "history/layout.hpp"
#include "history/readings.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

/// So that a later night can tell if one of these is deleted.
void note_dependencies(const Track& track, std::size_t night, const Rules& rules, Entry& entry) {
  if (night > 0) entry.follows = track.nights[night - 1].first().id;
  const Baselines baselines(track, night, /*has_tonight=*/true);
  std::map<std::string, std::vector<std::size_t>> cases_by_night;
  for (std::size_t position = 0; position < entry.readings.size(); ++position) {
    const Reading& reading = entry.readings[position];
    const std::size_t index = reading.case_index;
    std::set<std::string> ids;
    if (const std::optional<CaseInNight> first = baselines.first(index))
      ids.insert(first->entry->id);
    const std::vector<Tolerance> tolerances = tolerances_for(track, reading, rules.tolerances);
    for (const auto& [name, held] : baselines.gated(index, tolerances, entry)) {
      ids.insert({held.source.entry->id, held.witness.entry->id});
    }
    ids.erase(entry.id);
    for (const std::string& id : ids) cases_by_night[id].push_back(position);
  }
  for (const auto& [id, cases] : cases_by_night) entry.rests_on.push_back({id, cases});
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

void add_lost_ids(const std::vector<fs::path>& files, StoredNight& tonight) {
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
  for (const Night& night : tonight.track.nights)
    tonight.lost_ids.erase(night.first().follows.value_or(""));
}

}  // namespace

const Entry& StoredNight::entry() const {
  return *std::ranges::find(track.nights[night].entries, id, &Entry::id);
}

StoredNight store_night(const fs::path& history, const NightName& name, const Results& results,
                        const Rules& rules) {
  History suite = read_suite_history(history, name.track.suite);
  TrackChoice choice = choose_track(std::move(suite.tracks), name.track, name.is_host_name);
  StoredNight tonight{.id = name.id,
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
      choose_track(read_suite_history(history, track.name.suite).tracks, track.name, false).track;
  const std::map<std::string, std::size_t> nights = nights_by_id(whole);
  if (const auto found = nights.find(name.id); found != nights.end()) {
    tonight.night = found->second;
    track = std::move(whole);
  }
  return tonight;
}

}  // namespace peakmark
