#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/results.hpp"

namespace peakmark {

/// What identifies a case from night to night.
struct CaseName {
  std::string name;
  Parameters params;
  std::string allocator;
};

/// Only nights of the same suite and machine are ever compared.
struct TrackName {
  std::string suite;
  std::string machine;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the 0 that this compares with.
  auto operator<=>(const TrackName&) const = default;
};

/// A case's medians in one night.
struct Reading {
  std::size_t case_index = 0;  ///< Into Track::cases.
  Status status = Status::ok;
  std::vector<double> values;  ///< One for each of Entry::metrics; NaN if not measured.
};

/// What one `peakmark nightly` stored: a night, or a shard of one.
struct Entry {
  std::string id;  ///< Unique, and sorts by time.
  std::string started_at;
  std::optional<GitState> git;
  std::string system;  ///< The CPU, kernel, libc and huge-page mode, which move RSS and time.
  int shard = 1;
  int shard_count = 1;
  std::filesystem::path results_file;
  std::vector<std::string> metrics;
  std::vector<Reading> readings;
};

struct Night {
  std::vector<Entry> entries;  ///< Oldest first, and never empty.
  bool has_lost_entry = false;

  [[nodiscard]] const Entry& first() const { return entries.front(); }
  [[nodiscard]] bool is_dirty() const;
  [[nodiscard]] bool is_complete() const {
    return !has_lost_entry && std::ssize(entries) == first().shard_count;
  }
};

/// Someone's decision that a night is the new baseline.
struct Acceptance {
  std::string id;
  std::string night;  ///< The id of one of its entries.
  std::string reason;
  std::vector<std::size_t> cases;  ///< Into Track::cases; empty for all.
};

struct Track {
  TrackName name;
  std::vector<CaseName> cases;
  std::map<std::string, std::size_t> case_indices;  ///< By key_of().
  /// By case, as its latest night saved them.
  std::map<std::size_t, std::vector<std::string>> tolerances;
  std::vector<Night> nights;            ///< Oldest first.
  std::vector<Acceptance> acceptances;  ///< Oldest first.
};

struct History {
  std::vector<Track> tracks;
  std::vector<std::string> skipped;  ///< For each file that could not be read, its name and why.
};

[[nodiscard]] CaseName case_name_of(const CaseResult& result);
[[nodiscard]] std::string case_label(const CaseName& name);
[[nodiscard]] std::string track_label(const TrackName& name);
/// Equal for the same case, whatever the order of its parameters.
[[nodiscard]] std::string key_of(const CaseName& name);
/// As matches_words().
[[nodiscard]] bool matches(const CaseName& name, const std::string& words);

/// The case's index, after adding it if it is new.
std::size_t add_case(Track& track, const CaseName& name);

/// An id for something that happens now, as in 20310131T235959.000001Z-5f3a9c1e.
[[nodiscard]] std::string new_id();
[[nodiscard]] bool is_id(std::string_view text);
/// As in 2031-01-31T23:59:59Z.
[[nodiscard]] std::string time_of_id(std::string_view id);

/// The night that an entry completes, or else nights.size(). Shards do not know of each other, so
/// they belong together if they measured the same commit at about the same time.
[[nodiscard]] std::size_t night_to_join(const std::vector<Night>& nights, const Entry& entry);

}  // namespace peakmark
