#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/names.hpp"

namespace peakmark {

/// What identifies a case from night to night.
struct CaseName {
  std::string name;
  Parameters params;
  std::string allocator;

  [[nodiscard]] CaseIdentity identity() const { return case_identity(name, params, allocator); }
  [[nodiscard]] bool matches(const std::string& words) const {
    return matches_words(name, params, allocator, words);
  }
};

/// Only nights of the same suite and machine are ever compared.
struct TrackName {
  std::string suite;
  std::string machine;

  auto operator<=>(const TrackName&) const = default;
};

/// What moves RSS and time.
struct System {
  std::string description;     ///< The CPU, kernel, libc and huge-page mode.
  std::int64_t cpu_count = 0;  ///< 0 if it was not stored.

  [[nodiscard]] bool is_like(const System& other) const;
};

/// A case's figures in one night.
struct Reading {
  std::size_t case_index = 0;  ///< Into Track::cases.
  Status status = Status::ok;
  bool has_killed_child = false;
  bool has_idle_passes = false;
  bool has_setup = false;
  std::optional<bool> has_bundled_heap;  ///< As in CaseResult.
  std::uint32_t setup_digest = 0;        ///< Tells one set-up from another; 0 in older files.
  std::vector<double> values;  ///< A median for each of Entry::metrics; NaN if not measured.
  std::vector<float> ranges;   ///< Of the repeats, for each value; empty if they were not stored.
  std::shared_ptr<const std::vector<std::string>> tolerances;  ///< The suite's; never null.
};

struct CommitLink {
  std::string ancestor;
  std::string commit;

  auto operator<=>(const CommitLink&) const = default;
};

/// A night that decided some baselines.
struct Dependency {
  std::string night;
  std::vector<std::size_t> cases;  ///< Into Entry::readings.
};

/// For each metric that has been redefined, its Metric::definition. Any other is at its first.
using Definitions = std::map<std::string, int>;

/// What one `peakmark nightly` stored: a night, or a shard of one.
struct Entry {
  std::string id;
  /// Higher than that of every file that its track had when it was stored, whatever the clock said.
  /// 0 in a file of 0.1.0, which has none of the fields that are marked with a star.
  std::int64_t sequence = 0;
  std::string started_at;
  std::optional<GitState> git;
  std::optional<std::int64_t> committed_at;  ///< * In seconds since 1970.
  std::vector<CommitLink> links;             ///< * Those that no earlier night had stored.
  std::optional<std::string> host;           ///< * Empty if --machine chose the track.
  std::vector<std::string> continues;        ///< * The machines whose tracks it joined to its own.
  std::optional<std::string> follows;        ///< * The id of the night that was before it.
  std::vector<Dependency> rests_on;          ///< *
  System system;
  int shard = 1;
  int shard_count = 1;
  std::filesystem::path results_file;
  std::vector<std::string> metrics;  ///< A phase's is METRIC@PHASE.
  Definitions definitions;           ///< *
  std::vector<Reading> readings;

  [[nodiscard]] int definition_of(const std::string& metric) const {
    return definitions.contains(metric) ? definitions.at(metric) : 1;
  }
};

struct Night {
  std::vector<Entry> entries;  ///< In the order in which they were stored, and never empty.
  /// Nothing but its commit's date, which may be wrong, puts it before the night that was stored
  /// first.
  bool is_backdated = false;

  [[nodiscard]] const Entry& first() const { return entries.front(); }
  [[nodiscard]] bool is_dirty() const;
  /// Those that ran and were not ok.
  [[nodiscard]] std::vector<std::size_t> failed_cases() const;
  [[nodiscard]] bool is_complete() const { return std::ssize(entries) == first().shard_count; }
};

/// Someone's decision that a night is the new baseline.
struct Acceptance {
  std::string id;
  std::int64_t sequence = 0;  ///< As Entry::sequence.
  std::string night;          ///< The id of one of its entries.
  std::string reason;
  std::vector<std::size_t> cases;  ///< Into Track::cases; empty for all.

  [[nodiscard]] bool is_for(std::size_t case_index) const;
};

struct Track {
  TrackName name;
  std::set<std::string> former_machines;  ///< Those whose tracks it has absorbed.
  std::vector<CaseName> cases;
  std::map<CaseIdentity, std::size_t> case_indices;
  std::vector<Night> nights;            ///< As order_nights() leaves them.
  std::vector<Acceptance> acceptances;  ///< In the order in which they were made.

  [[nodiscard]] bool is_of(const std::string& machine) const {
    return machine == name.machine || former_machines.contains(machine);
  }
};

struct History {
  std::vector<Track> tracks;
  std::vector<std::string> skipped;  ///< For each file that could not be read, its name and why.
  std::vector<std::filesystem::path> unreadable_nights;
  std::vector<std::filesystem::path> results_without_night;
};

[[nodiscard]] std::string case_label(const CaseName& name);
[[nodiscard]] std::string track_label(const TrackName& name);

/// The case's index, after adding it if it is new.
std::size_t add_case(Track& track, const CaseName& name);

/// Moves all that `other` holds into `track`, whose nights then need order_nights().
void absorb(Track& track, Track other);

/// Joins the track's shards into nights, and puts each night after those of the commits that its
/// own descends from. What the links leave open goes by the commits' dates, and then by the order
/// in which the nights were stored. The links are the entries' own, and `more_links`.
void order_nights(Track& track, const std::set<CommitLink>& more_links = {});

/// For the next night or acceptance.
[[nodiscard]] std::int64_t next_sequence(const Track& track);

/// For the id of each entry, its night's position.
[[nodiscard]] std::map<std::string, std::size_t> nights_by_id(const Track& track);

/// An id for something that happens now, as in 20310131T235959.000001Z-5f3a9c1e.
[[nodiscard]] std::string new_id();
[[nodiscard]] bool is_id(std::string_view text);
/// As in 2031-01-31T23:59:59Z.
[[nodiscard]] std::string time_of_id(std::string_view id);

}  // namespace peakmark
