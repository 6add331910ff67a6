// Lets a built-in scenario run its work through a Python library. docs/scenario-internals.md says
// how a driver is written and which interpreter runs it.
#pragma once

#include <concepts>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "scenario.hpp"

namespace peakmark {

struct Driver {
  /// "npy.with_numpy" for scenarios/npy/with_numpy.py.
  const char* module = "";
  /// What it needs, as pip names them, each with any least version: {"zarr>=3.1", "numpy"}.
  /// "a|b>=3,<4" accepts either package below version 4, and advises the first.
  std::vector<std::string> packages;
};

/// One of the values that a driver reads from its `case`.
struct DriverValue {
  DriverValue(const char* key, std::string value) : name(key), text(std::move(value)) {}
  DriverValue(const char* key, std::integral auto value) : name(key), text(std::to_string(value)) {}

  std::string name;
  std::string text;
};

using DriverValues = std::vector<DriverValue>;

/// For every set-up, before any costly work. Finds a Python that has the packages and records
/// their versions, or else skips the case with the command that installs them.
void require_driver(const Driver& driver);

/// For set-up, after require_driver. Calls the driver's `set_up` in a child process and waits.
void run_driver_setup(const Driver& driver, const DriverValues& values);

/// Stands for the whole benchmark loop. Under peakmark it does not return: this process becomes
/// the driver, whose `run` checks the output and gives the counters.
void run_driver(benchmark::State& state, const Driver& driver, const DriverValues& values);

}  // namespace peakmark
