// Turns a Google Benchmark function into a peakmark scenario. Link peakmark::scenario, which has
// the main function. docs/library.md has an example.
#pragma once

#include <benchmark/benchmark.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "parameter.hpp"
#include "phase.hpp"

namespace peakmark {

/// What a case would need, step by step. Its bound is the largest step's total.
struct MemoryPlan {
  struct Step {
    std::string name;
    std::vector<std::uint64_t> bytes;  ///< Live during the step, for each of the parts.
  };

  std::string device;  ///< Whose memory it is.
  std::vector<std::string> parts;
  std::vector<Step> steps;
  std::uint64_t budget_bytes = 0;  ///< 0 for none.
  std::string obstacle;            ///< Why it could not run here at any budget, if so.
};

struct Scenario {
  const char* name = "";
  const char* help = "";
  /// The measured work. Its state.counters become the case's counters.
  /// An exception fails the case, with its message.
  void (*run)(benchmark::State& state) = nullptr;
  /// Optional and not measured. Under peakmark it runs in another process, before every pass, so
  /// it can hand over only files.
  void (*setup)() = nullptr;
  /// Optional, for `peakmark plan`. It does none of the work, and no set-up precedes it.
  MemoryPlan (*plan)() = nullptr;
};

/// Fails the case with this message unless the output is right.
void check(bool is_right, std::string_view failure);

/// Ends the case as skipped. Say what is missing and how to get it.
[[noreturn]] void skip(std::string_view reason);

/// Ends the case as skipped, because the chosen library has nothing that this value could set.
/// Call it in set-up, for a value that asks for something: not for a cache that is off.
[[noreturn]] void not_applicable(const Parameter& parameter, std::string_view reason);

/// Puts the version of a library that does the work in the case's results.
void record_library(std::string_view name, std::string_view version);

/// An absolute path, shared by the cases of one run and removed at its end.
[[nodiscard]] const std::filesystem::path& scratch_folder();

/// Fails the case unless the file system of `folder` has room for `bytes`.
void require_free_space(const std::filesystem::path& folder, std::uint64_t bytes);

/// For set-up. Unless scratch_folder() / name exists, checks that `disk_bytes` are free and has
/// `write` make a file or folder, which takes that name only once it is complete.
/// Put every parameter that the contents depend on in the name.
void make_fixture(std::string_view name, std::uint64_t disk_bytes,
                  const std::function<void(const std::filesystem::path&)>& write);

/// The path of a fixture. Fails the case if set-up has not made it.
[[nodiscard]] std::filesystem::path fixture(std::string_view name);

/// The last step of set-up, for an input file or folder. Drops it from the kernel's page cache if
/// `is_cold`, and skips the case where the file system keeps it there. Otherwise reads it in.
void prepare_page_cache(const std::filesystem::path& input, bool is_cold);

}  // namespace peakmark

peakmark::Scenario peakmark_scenario();

/// Once in a program: PEAKMARK_SCENARIO(.name = "sort", .help = "...", .run = sort_numbers)
#define PEAKMARK_SCENARIO(...) \
  peakmark::Scenario peakmark_scenario() { return {__VA_ARGS__}; }
