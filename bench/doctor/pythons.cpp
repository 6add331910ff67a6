#include <fmt/format.h>

#include <array>
#include <map>

#include "base/installation.hpp"
#include "doctor/findings.hpp"
#include "doctor/trial.hpp"
#include "doctor/trial_bytes.hpp"
#include "model/json_fields.hpp"
#include "python/interpreters.hpp"
#include "suite/query.hpp"

namespace peakmark::doctor {
namespace {

struct Need {
  const char* name;
  const char* requirements;  ///< As a Driver has them, with spaces between.
};

constexpr Need kDrawing{"reports", "matplotlib jinja2"};

// A test holds these to what the scenarios ask for.
constexpr std::array kDrivers = {
    Need{"numpy", "numpy>=1.20"},
    Need{"zarr", "zarr>=3.1.4 numpy"},
    Need{"tensorstore", "tensorstore>=0.1.60 numpy"},
    Need{"tiledb", "tiledb>=0.30 numpy"},
    Need{"tfdata", "tensorflow-cpu|tensorflow>=2.16 numpy"},
    Need{"deeplake", "deeplake>=3.9,<4 numpy"},
};

/// What reports/peakmark/inventory.py says of one interpreter.
struct Inventory {
  std::string executable;
  std::string version;
  bool imports_peakmark = false;
  /// By requirements: the versions that meet them, or else the command that installs them.
  std::map<std::string, std::string> versions;
  std::map<std::string, std::string> commands;
};

void fields(auto& field, Inventory& inventory) {
  field("executable", inventory.executable);
  field("version", inventory.version);
  field("imports_peakmark", inventory.imports_peakmark);
  field("versions", inventory.versions);
  field("commands", inventory.commands);
}

std::optional<Inventory> take_inventory(const std::string& interpreter) {
  std::vector<std::string> command = python::command(interpreter, installation_prefix(),
                                                     "from peakmark.inventory import main; main()");
  command.emplace_back(kDrawing.requirements);
  for (const Need& driver : kDrivers) command.emplace_back(driver.requirements);
  try {
    return read_as<Inventory>(JsonDocument(ask({.command = command})).root());
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

class Pythons {
 public:
  /// Null if it does not run as Python 3.10 or later.
  const Inventory* inventory_of(const std::string& interpreter) {
    if (!taken_.contains(interpreter)) taken_[interpreter] = take_inventory(interpreter);
    const std::optional<Inventory>& inventory = taken_[interpreter];
    return inventory ? &*inventory : nullptr;
  }

  /// The first interpreter that meets the need is the one that would be used.
  Finding check(const Need& need, const std::vector<std::string>& interpreters) {
    const Inventory* first = nullptr;
    for (const std::string& interpreter : interpreters) {
      const Inventory* const python = inventory_of(interpreter);
      if (python == nullptr) continue;
      if (const auto met = python->versions.find(need.requirements);
          met != python->versions.end()) {
        return {need.name, State::found, fmt::format("{}, in {}", met->second, python->executable)};
      }
      if (first == nullptr) first = python;
    }
    if (first == nullptr) {
      return {need.name, State::missing, "There is no Python 3.10 or later to run it",
              "Install python3, or set PEAKMARK_PYTHON to one."};
    }
    return {need.name, State::missing, "Not installed", first->commands.at(need.requirements)};
  }

 private:
  std::map<std::string, std::optional<Inventory>> taken_;
};

Finding check_chosen(const std::string& chosen, const Inventory* python) {
  constexpr const char* kName = "PEAKMARK_PYTHON";
  if (python != nullptr) return {kName, State::found, python->version + ", " + python->executable};
  return {kName, State::missing, chosen + " does not run as Python 3.10 or later",
          "Correct it, or unset it."};
}

/// Scripts and pytest run in the user's own Python, not in the one that peakmark would choose.
Finding check_import(const Inventory* python) {
  constexpr const char* kName = "import peakmark";
  if (python == nullptr) {
    return {kName, State::missing, "There is no python3 of 3.10 or later in PATH",
            "sudo apt-get install python3"};
  }
  if (python->imports_peakmark) return {kName, State::found, "works in " + python->executable};
  return {kName, State::missing,
          "Fails in " + python->executable + ". It is for phases, `load` and the pytest plugin",
          fmt::format("Install peakmark with that Python's pip, or add {} to PYTHONPATH.",
                      python::package_folder(installation_prefix()).string())};
}

}  // namespace

Finding check_python_lines(const std::string& interpreter) {
  constexpr const char* kName = "Python lines";
  const std::string script = fmt::format(
      "import sys; held = bytearray({}); "
      "print('found: Python %s, %s' % (sys.version.split()[0], sys.executable))",
      kTrialBytes);
  const TrialResult trial = try_command({interpreter, "-c", script}, ProbeMode::stacks);
  if (trial.found.empty()) {
    return {kName, State::missing, fmt::format("{} does not run. {}", interpreter, trial.fault),
            "To check the Python of your job, run: peakmark doctor PATH/TO/python"};
  }
  if (std::ranges::any_of(trial.measurement.profile.stacks.frames, [](const Frame& frame) {
        return frame.is_python && frame.is_users() && frame.line == 1;
      })) {
    return {kName, State::found, "recorded in a trial script under " + trial.found[0]};
  }
  return {kName, State::missing, "None was recorded under " + trial.found[0],
          "Run the job with a dynamically linked CPython of 3.10 to 3.14, on x86-64."};
}

void check_pythons(Findings& uses, Findings& libraries) {
  Pythons pythons;
  uses.push_back(check_python_lines("python3"));
  if (const std::optional<std::string> chosen = python::chosen_interpreter()) {
    uses.push_back(check_chosen(*chosen, pythons.inventory_of(*chosen)));
  }
  uses.push_back(pythons.check(kDrawing, python::interpreters(installation_prefix())));
  uses.push_back(check_import(pythons.inventory_of("python3")));
  for (const Need& driver : kDrivers) {
    libraries.push_back(
        pythons.check(driver, python::interpreters_for_drivers(installation_prefix())));
  }
}

}  // namespace peakmark::doctor
