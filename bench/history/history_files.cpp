#include "history/history_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "base/errors.hpp"
#include "history/git.hpp"
#include "history/history_fields.hpp"
#include "history/layout.hpp"
#include "model/files.hpp"
#include "model/results_file.hpp"
#include "model/secrets.hpp"
#include "suite/tolerance.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxFileBytes = 256 << 20;

/// Release 0.1.0 saved parameters whole.
std::size_t add_masked_case(Track& track, CaseName& name, IdentitySecrets& identities) {
  identities.next(name.name, name.params, name.allocator).mask_identity(name.name, name.params);
  return add_case(track, name);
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
        if (!read<NightFile>(item)) history_.unreadable_nights.push_back(item);
      } else if (name.ends_with(kResultsSuffix)) {
        const std::string id = name.substr(0, name.size() - kResultsSuffix.size());
        const fs::path night = folder / (id + std::string(kNightSuffix));
        if (!std::ranges::binary_search(items, night, {}, &fs::directory_entry::path)) {
          history_.results_without_night.push_back(item);
        }
      } else if (name.ends_with(kAcceptanceSuffix)) {
        read<AcceptanceFile>(item);
      } else if (item.is_directory(error) && is_new_folder(item)) {
        read_folder(item);
      }
    }
  }

  History finish() {
    for (const auto& [name, file] : acceptance_files_) {
      if (tracks_[name].nights.empty()) skip(file, "there is no night of " + track_label(name));
    }
    for (auto& [name, track] : tracks_) {
      track.name = name;
      if (!track.nights.empty()) history_.tracks.push_back(std::move(track));
    }
    join_continued(history_.tracks);
    for (Track& track : history_.tracks) {
      // 0.1.0 stored no links, but the current folder may be a checkout that knows them.
      const bool has_links = std::ranges::any_of(
          track.nights, [](const Night& night) { return night.first().committed_at.has_value(); });
      order_nights(track, has_links ? std::set<CommitLink>() : links_among(track));
    }
    return std::move(history_);
  }

 private:
  using Texts = std::vector<std::string>;

  /// Links may form a loop.
  bool is_new_folder(const fs::path& folder) {
    std::error_code ignored;
    return folders_.insert(fs::canonical(folder, ignored)).second;
  }

  void skip(const fs::path& path, std::string_view cause) {
    history_.skipped.push_back(fmt::format("Skipped {}: {}.", path.string(), cause));
  }

  /// Nearly every night repeats the same few lists, so each is checked and kept once.
  std::shared_ptr<const Texts> shared_tolerances(Texts texts) {
    for (std::string& text : texts) text = Secrets().masked_identity(text);
    if (const auto known = tolerances_.find(texts); known != tolerances_.end())
      return known->second;
    try {
      for (const std::string& text : texts) std::ignore = parse_tolerance(text);
    } catch (const std::exception&) {
      throw JsonError("it has a tolerance that this peakmark does not know");
    }
    return tolerances_[texts] = std::make_shared<const Texts>(texts);
  }

  void add(NightFile saved, const fs::path& file) {
    Track& track = tracks_[saved.track];
    Entry& entry = saved.entry;
    entry.results_file = file.parent_path() / (entry.id + std::string(kResultsSuffix));
    IdentitySecrets identities;
    for (auto& [name, tolerances, reading] : saved.cases) {
      reading.tolerances = shared_tolerances(std::move(tolerances));
      reading.case_index = add_masked_case(track, name, identities);
      entry.readings.push_back(reading);
    }
    track.nights.emplace_back().entries.push_back(std::move(entry));
  }

  void add(AcceptanceFile saved, const fs::path& file) {
    Track& track = tracks_[saved.track];
    Acceptance& acceptance = track.acceptances.emplace_back(saved.acceptance);
    acceptance.reason = masked(acceptance.reason);
    IdentitySecrets identities;
    for (CaseName& name : saved.cases) {
      acceptance.cases.push_back(add_masked_case(track, name, identities));
    }
    acceptance_files_.emplace_back(saved.track, file);
  }

  /// False if the file had to be skipped.
  template <typename Saved>
  bool read(const fs::path& file) {
    try {
      std::error_code ignored;
      if (!fs::is_regular_file(file, ignored)) throw JsonError("it is not a file");
      add(read_as<Saved>(JsonDocument(read_file(file, kMaxFileBytes)).root()), file);
      return true;
    } catch (const JsonError& error) {
      skip(file, error.what());
    } catch (const InputError& error) {
      history_.skipped.push_back(fmt::format("{} It is skipped.", error.what()));
    }
    return false;
  }

  std::map<TrackName, Track> tracks_;
  std::vector<std::pair<TrackName, fs::path>> acceptance_files_;
  std::set<fs::path> folders_;
  std::map<Texts, std::shared_ptr<const Texts>> tolerances_;
  History history_;
};

void store(const fs::path& history, const fs::path& path, const auto& saved) {
  make_folder(path.parent_path());
  write_durably(path, unfinished_folder(history), [&](const TextSink& sink) {
    JsonWriter json(sink);
    write_json(json, saved);
  });
}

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

void store_entry(const fs::path& history, const Track& track, const Entry& entry,
                 const Results& results) {
  NightFile file{track.name, entry};
  for (const Reading& one : entry.readings) {
    file.cases.push_back({track.cases[one.case_index], *one.tolerances, one});
  }
  make_folder(entry.results_file.parent_path());
  write_durably(entry.results_file, unfinished_folder(history),
                [&](const TextSink& sink) { write_results(sink, results); });
  // Last, since it is what makes the night exist.
  try {
    store(history, file_of(history, track.name, entry.id, kNightSuffix), file);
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
  AcceptanceFile file{track.name, acceptance};
  file.acceptance.reason = masked(acceptance.reason);
  for (const std::size_t index : acceptance.cases) file.cases.push_back(track.cases[index]);
  store(history, file_of(history, track.name, acceptance.id, kAcceptanceSuffix), file);
}

}  // namespace peakmark
