#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "capture/errors.hpp"
#include "history/history_files.hpp"
#include "history/layout.hpp"
#include "model/files.hpp"
#include "model/json_reader.hpp"
#include "model/names.hpp"
#include "suite/tolerance.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxFileBytes = 256 << 20;

const std::string& read_id(const JsonValue& value) {
  if (!is_id(value.text())) value.reject("should look like 20310131T235959.000001Z-5f3a9c1e");
  return value.text();
}

CaseName read_case_name(const JsonValue& object) {
  CaseName name;
  name.name = object["name"].text();
  for (const JsonValue& item : object["params"].items()) {
    Parameter& parameter = name.params.emplace_back();
    parameter.name = item["name"].text();
    parameter.value = item["value"].text();
  }
  name.allocator = object["allocator"].text();
  return name;
}

void read_tolerances(const JsonValue& list, std::vector<std::string>& latest) {
  std::vector<std::string> texts = list.texts();
  if (texts == latest) return;
  try {
    for (const std::string& text : texts) std::ignore = parse_tolerance(text);
  } catch (const std::exception&) {
    list.reject("should hold only tolerances that this peakmark knows");
  }
  latest = std::move(texts);
}

Entry read_entry(const JsonValue& root, const fs::path& file, Track& track) {
  Entry entry;
  entry.id = read_id(root["id"]);
  entry.started_at = root["started_at"].text();
  if (const auto git = root.find("git")) {
    const bool is_dirty = (*git)["dirty"].boolean();
    entry.git = GitState{(*git)["commit"].text(), is_dirty};
  }
  entry.system = root["system"].text();
  entry.shard = root["shard"].small_integer();
  entry.shard_count = root["shard_count"].small_integer();
  if (entry.shard < 1 || entry.shard > entry.shard_count) {
    root["shard"].reject("should be from 1 to shard_count");
  }
  entry.results_file = file.parent_path() / (entry.id + std::string(kResultsSuffix));
  entry.metrics = root["metrics"].texts();
  for (const JsonValue& item : root["cases"].items()) {
    Reading& reading = entry.readings.emplace_back();
    reading.case_index = add_case(track, read_case_name(item));
    read_tolerances(item["tolerances"], track.tolerances[reading.case_index]);
    reading.status = item["status"].enumerator<Status>(kStatusNames);
    const std::vector<JsonValue> medians = item["medians"].items();
    if (medians.size() != entry.metrics.size()) item["medians"].reject("should match the metrics");
    reading.values.reserve(medians.size());
    for (const JsonValue& median : medians) {
      reading.values.push_back(median.is_null() ? std::nan("") : median.number());
    }
  }
  return entry;
}

Acceptance read_acceptance(const JsonValue& root, Track& track) {
  Acceptance acceptance;
  acceptance.id = read_id(root["id"]);
  acceptance.night = read_id(root["night"]);
  acceptance.reason = root["reason"].text();
  for (const JsonValue& item : root["cases"].items()) {
    acceptance.cases.push_back(add_case(track, read_case_name(item)));
  }
  return acceptance;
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
        read(item, kNightFormat);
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
        const std::size_t night = night_to_join(track.nights, entry);
        if (night == track.nights.size()) track.nights.emplace_back();
        track.nights[night].entries.push_back(std::move(entry));
      }
      for (auto& [id, acceptance] : found.acceptances) {
        track.acceptances.push_back(std::move(acceptance));
      }
      history_.tracks.push_back(std::move(track));
    }
    return std::move(history_);
  }

 private:
  /// By id, which puts them in order and counts a copy of a file once.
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

  void read(const fs::path& file, std::string_view format) {
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored)) return skip(file, "it is not a file");
    try {
      const JsonDocument document(read_file(file, kMaxFileBytes));
      const JsonValue root = document.root();
      if (root["format"].text() != format) root["format"].reject(fmt::format("is not {}", format));
      if (root["version"].integer() > kHistoryVersion) {
        return skip(file, "it is in a newer format, which needs a newer peakmark");
      }
      TrackName name;
      name.suite = root["suite"].text();
      name.machine = root["machine"].text();
      Found& found = tracks_[name];
      const std::string& id = root["id"].text();
      if (format == kNightFormat) {
        found.entries.try_emplace(id, read_entry(root, file, found.track));
      } else {
        found.acceptances.try_emplace(id, read_acceptance(root, found.track));
        found.acceptance_files.push_back(file);
      }
    } catch (const JsonError& error) {
      skip(file, error.what());
    } catch (const InputError& error) {
      history_.skipped.push_back(fmt::format("{} It is skipped.", error.what()));
    }
  }

  std::map<TrackName, Found> tracks_;
  std::set<fs::path> folders_;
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
           (!wanted.machine.empty() && track.name.machine != wanted.machine);
  });
  if (!history.tracks.empty() || names.empty()) return;
  throw InputError(fmt::format("No night has that --suite and --machine. The history has: {}.",
                               fmt::join(names, "; ")));
}

History read_track(const fs::path& history, const TrackName& name) {
  const fs::path folder = history / track_folder(name);
  std::error_code ignored;
  History found = fs::exists(folder, ignored) ? read_history(folder) : History();
  std::erase_if(found.tracks, [&](const Track& track) { return track.name != name; });
  if (found.tracks.empty()) found.tracks.push_back({.name = name});
  return found;
}

}  // namespace peakmark
