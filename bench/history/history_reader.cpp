#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "base/errors.hpp"
#include "history/history_files.hpp"
#include "history/layout.hpp"
#include "history/lineage.hpp"
#include "history/night_order.hpp"
#include "model/files.hpp"
#include "model/json_reader.hpp"
#include "model/names.hpp"
#include "model/secrets.hpp"
#include "suite/tolerance.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxFileBytes = 256 << 20;

std::string read_id(const JsonValue& value) {
  if (!is_id(value.text())) value.reject("should look like 20310131T235959.000001Z-5f3a9c1e");
  return value.text();
}

/// Release 0.1.0 saved parameters whole.
CaseName read_case_name(const JsonValue& object, IdentitySecrets& identities) {
  CaseName name;
  name.name = object["name"].text();
  for (const JsonValue& item : object["params"].items()) {
    Parameter& parameter = name.params.emplace_back();
    parameter.name = item["name"].text();
    parameter.value = item["value"].text();
  }
  name.allocator = object["allocator"].text();
  identities.next(name.name, name.params, name.allocator).mask_identity(name.name, name.params);
  return name;
}

std::int64_t read_sequence(const JsonValue& root) {
  const auto sequence = root.find("sequence");
  if (sequence && sequence->whole_number<int>() < 1) sequence->reject("should be 1 or more");
  return sequence ? sequence->whole_number<int>() : 0;
}

/// Nearly every night repeats the same few lists, so each is checked and kept once.
class ToleranceLists {
 public:
  using Texts = std::vector<std::string>;

  std::shared_ptr<const Texts> read(const JsonValue& list) {
    Texts texts = list.texts();
    for (std::string& text : texts) text = Secrets().masked_identity(text);
    if (const auto known = lists_.find(texts); known != lists_.end()) return known->second;
    try {
      for (const std::string& text : texts) std::ignore = parse_tolerance(text);
    } catch (const std::exception&) {
      list.reject("should hold only tolerances that this peakmark knows");
    }
    return lists_[texts] = std::make_shared<const Texts>(texts);
  }

 private:
  std::map<Texts, std::shared_ptr<const Texts>> lists_;
};

template <typename Number>
std::vector<Number> read_figures(const JsonValue& list, const Entry& entry) {
  const std::vector<JsonValue> items = list.items();
  if (items.size() != entry.metrics.size()) list.reject("should match the metrics");
  std::vector<Number> figures;
  figures.reserve(items.size());
  for (const JsonValue& item : items) {
    figures.push_back(static_cast<Number>(item.is_null() ? std::nan("") : item.number()));
  }
  return figures;
}

std::vector<JsonValue> items_of(const JsonValue& object, std::string_view key) {
  const auto list = object.find(key);
  return list ? list->items() : std::vector<JsonValue>();
}

/// What ties a night to the others of its track.
void read_ties(const JsonValue& root, Entry& entry) {
  entry.sequence = read_sequence(root);
  if (const auto time = root.find("committed_at")) entry.committed_at = time->integer();
  for (const JsonValue& link : items_of(root, "commit_links")) {
    entry.links.insert({link["ancestor"].text(), link["commit"].text()});
  }
  if (const auto host = root.find("host")) entry.host = host->text();
  if (const auto machines = root.find("continues")) entry.continues = machines->texts();
  if (const auto id = root.find("follows")) entry.follows = read_id(*id);
  for (const JsonValue& item : items_of(root, "rests_on")) {
    std::vector<std::size_t>& cases = entry.rests_on[read_id(item["night"])];
    for (const JsonValue& position : item["cases"].items()) {
      cases.push_back(entry.readings[position.index_below(entry.readings.size())].case_index);
    }
  }
}

Entry read_entry(const JsonValue& root, const fs::path& file, Track& track,
                 ToleranceLists& tolerances) {
  Entry entry;
  entry.id = read_id(root["id"]);
  entry.started_at = root["started_at"].text();
  if (const auto git = root.find("git")) {
    const bool is_dirty = (*git)["dirty"].boolean();
    entry.git = GitState{(*git)["commit"].text(), is_dirty};
  }
  entry.system.description = root["system"].text();
  if (const auto count = root.find("cpu_count")) entry.system.cpu_count = count->integer();
  entry.shard = root["shard"].whole_number<int>();
  entry.shard_count = root["shard_count"].whole_number<int>();
  if (entry.shard < 1 || entry.shard > entry.shard_count) {
    root["shard"].reject("should be from 1 to shard_count");
  }
  entry.results_file = file.parent_path() / (entry.id + std::string(kResultsSuffix));
  entry.metrics = root["metrics"].texts();
  if (const auto meanings = root.find("meanings")) {
    for (const auto& [metric, number] : meanings->members()) {
      entry.meanings[metric] = number.whole_number<int>();
    }
  }
  IdentitySecrets identities;
  for (const JsonValue& item : root["cases"].items()) {
    Reading& reading = entry.readings.emplace_back();
    reading.case_index = add_case(track, read_case_name(item, identities));
    reading.tolerances = tolerances.read(item["tolerances"]);
    reading.status = item["status"].enumerator<Status>();
    if (const auto flag = item.find("killed_child")) reading.has_killed_child = flag->boolean();
    if (const auto flag = item.find("idle_passes")) reading.has_idle_passes = flag->boolean();
    if (const auto flag = item.find("setup")) reading.has_setup = flag->boolean();
    reading.values = read_figures<double>(item["medians"], entry);
    if (const auto list = item.find("ranges")) reading.ranges = read_figures<float>(*list, entry);
  }
  read_ties(root, entry);
  return entry;
}

Acceptance read_acceptance(const JsonValue& root, Track& track) {
  Acceptance acceptance;
  acceptance.id = read_id(root["id"]);
  acceptance.sequence = read_sequence(root);
  acceptance.night = read_id(root["night"]);
  acceptance.reason = masked(root["reason"].text());
  IdentitySecrets identities;
  for (const JsonValue& item : root["cases"].items()) {
    acceptance.cases.push_back(add_case(track, read_case_name(item, identities)));
  }
  return acceptance;
}

/// Joins to each track those that its nights say it continues.
void join_continued(std::vector<Track>& tracks) {
  std::vector<std::pair<TrackName, std::string>> joins;
  for (const Track& track : tracks) {
    for (const Night& night : track.nights) {
      for (const std::string& other : night.first().continues)
        joins.emplace_back(track.name, other);
    }
  }
  for (const auto& join : joins) {
    const auto find = [&](const std::string& machine) {
      return std::ranges::find_if(tracks, [&](const Track& track) {
        return track.name.suite == join.first.suite && track.is_of(machine);
      });
    };
    const auto track = find(join.first.machine);
    const auto other = find(join.second);
    if (other == tracks.end() || other == track) continue;
    absorb(*track, std::move(*other));
    tracks.erase(other);
  }
}

class HistoryReader {
 public:
  void read_folder(const fs::path& folder) {
    std::error_code error;
    std::vector<fs::directory_entry> items;
    for (fs::directory_iterator item(folder, error); !error && item != fs::directory_iterator();
         item.increment(error)) {
      items.push_back(*item);
    }
    if (error) skip(folder, error.message());
    std::sort(items.begin(), items.end());
    for (const fs::directory_entry& item : items) {
      const std::string name = item.path().filename();
      if (name.starts_with('.')) continue;
      if (name.ends_with(kNightSuffix)) {
        if (!read(item, kNightFormat)) history_.unreadable_nights.push_back(item);
      } else if (name.ends_with(kResultsSuffix)) {
        const std::string id = name.substr(0, name.size() - kResultsSuffix.size());
        const fs::path night = folder / (id + std::string(kNightSuffix));
        if (!std::ranges::binary_search(items, night, {}, &fs::directory_entry::path)) {
          history_.results_without_night.push_back(item);
        }
      } else if (name.ends_with(kAcceptanceSuffix)) {
        read(item, kAcceptanceFormat);
      } else if (item.is_directory(error) && is_new_folder(item)) {
        read_folder(item);
      }
    }
  }

  History finish() {
    for (auto& [name, found] : tracks_) {
      if (found.entries.empty()) {
        for (const fs::path& file : found.acceptance_files) {
          skip(file, fmt::format("there is no night of {}", track_label(name)));
        }
        continue;
      }
      Track& track = found.track;
      track.name = name;
      for (auto& [id, entry] : found.entries) {
        track.nights.emplace_back().entries.push_back(std::move(entry));
      }
      for (auto& [id, acceptance] : found.acceptances) {
        track.acceptances.push_back(std::move(acceptance));
      }
      history_.tracks.push_back(std::move(track));
    }
    join_continued(history_.tracks);
    for (Track& track : history_.tracks) {
      // 0.1.0 stored no links, but the current folder may be a checkout that knows them.
      const bool has_links = std::ranges::any_of(
          track.nights, [](const Night& night) { return night.first().committed_at.has_value(); });
      order_nights(track, has_links ? std::set<CommitLink>() : links_among(commits_of(track)));
    }
    return std::move(history_);
  }

 private:
  /// By id, which counts a copy of a file once.
  struct Found {
    Track track;
    std::map<std::string, Entry> entries;
    std::map<std::string, Acceptance> acceptances;
    std::vector<fs::path> acceptance_files;
  };

  /// Links may form a loop.
  bool is_new_folder(const fs::path& folder) {
    std::error_code ignored;
    return folders_.insert(fs::canonical(folder, ignored)).second;
  }

  void skip(const fs::path& path, std::string_view cause) {
    history_.skipped.push_back(fmt::format("Skipped {}: {}.", path.string(), cause));
  }

  /// False if the file had to be skipped.
  bool read(const fs::path& file, std::string_view format) {
    try {
      std::error_code ignored;
      if (!fs::is_regular_file(file, ignored)) throw JsonError("it is not a file");
      const JsonDocument document(read_file(file, kMaxFileBytes));
      const JsonValue root = document.root();
      if (root["format"].text() != format) root["format"].reject(fmt::format("is not {}", format));
      if (root["version"].integer() > kHistoryVersion) {
        throw JsonError("it is in a newer format, which needs a newer peakmark");
      }
      TrackName name;
      name.suite = root["suite"].text();
      name.machine = root["machine"].text();
      Found& found = tracks_[name];
      const std::string& id = root["id"].text();
      if (format == kNightFormat) {
        found.entries.try_emplace(id, read_entry(root, file, found.track, tolerances_));
      } else {
        found.acceptances.try_emplace(id, read_acceptance(root, found.track));
        found.acceptance_files.push_back(file);
      }
      return true;
    } catch (const JsonError& error) {
      skip(file, error.what());
    } catch (const InputError& error) {
      history_.skipped.push_back(fmt::format("{} It is skipped.", error.what()));
    }
    return false;
  }

  std::map<TrackName, Found> tracks_;
  std::set<fs::path> folders_;
  ToleranceLists tolerances_;
  History history_;
};

}  // namespace

History read_history(const fs::path& folder) {
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored)) {
    throw InputError(fmt::format(
        "There is no folder {}. Give the one that `peakmark nightly --history` writes to.",
        folder.string()));
  }
  HistoryReader reader;
  reader.read_folder(folder);
  return reader.finish();
}

void keep_tracks(History& history, const TrackName& wanted) {
  std::vector<std::string> names;
  for (const Track& track : history.tracks) names.push_back(track_label(track.name));
  std::erase_if(history.tracks, [&](const Track& track) {
    return (!wanted.suite.empty() && track.name.suite != wanted.suite) ||
           (!wanted.machine.empty() && !track.is_of(wanted.machine));
  });
  if (!history.tracks.empty() || names.empty()) return;
  throw InputError(fmt::format("No night has that --suite and --machine. The history has: {}.",
                               fmt::join(names, "; ")));
}

History read_suite_history(const fs::path& history, const std::string& suite) {
  const fs::path folder = history / suite_folder(suite);
  std::error_code ignored;
  History found = fs::exists(folder, ignored) ? read_history(folder) : History();
  std::erase_if(found.tracks, [&](const Track& track) { return track.name.suite != suite; });
  return found;
}

}  // namespace peakmark
