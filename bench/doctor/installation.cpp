#include "base/installation.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/program_search.hpp"
#include "doctor/findings.hpp"
#include "doctor/trial.hpp"
#include "profile/metrics.hpp"
#include "suite/scenarios.hpp"
#include "symbols/allocators.hpp"

namespace peakmark::doctor {
namespace {

namespace fs = std::filesystem;

constexpr const char* kReinstall = "Build or install peakmark again.";

/// Why the trial's block was not counted; empty if it was.
std::string counting_fault(const TrialResult& trial) {
  if (!trial.fault.empty()) return trial.fault;
  const Measurement& measurement = trial.measurement;
  if (value_of(measurement.metrics, metric::kPeakHeap) >= kTrialBytes) return "";
  return measurement.warnings.empty() ? "A trial block was not counted" : measurement.warnings[0];
}

Finding check_probe() {
  const std::string fault = counting_fault(run_trial({"heap"}, ProbeMode::counts));
  if (fault.empty()) return {"probe", State::found, "measured a trial program"};
  return {"probe", State::broken, fault,
          "Check that TMPDIR is a folder that you can write to, or else install peakmark again."};
}

Finding check_scenarios() {
  const std::vector<std::string> names = built_in_scenarios();
  if (names.empty()) return {"scenarios", State::missing, "There are none", kReinstall};
  try {
    for (const std::string& name : names) static_cast<void>(describe_scenario(name));
  } catch (const InputError& error) {
    return {"scenarios", State::missing, error.what(), kReinstall};
  }
  return {"scenarios", State::found, fmt::format("{}", fmt::join(names, ", "))};
}

Finding check_suites() {
  const std::vector<std::string> names = built_in_suites();
  if (names.empty()) return {"suites", State::missing, "There are none", kReinstall};
  return {"suites", State::found, fmt::format("{}", fmt::join(names, ", "))};
}

Finding check_allocator(const std::string& name) {
  Allocator allocator;
  try {
    allocator = find_allocator(name);
  } catch (const InputError& missing) {
    const std::string message = missing.what();
    return {name, State::missing, "Not installed", message.substr(message.find(". ") + 2)};
  }
  const std::string library = allocator.library;
  if (library.empty()) return {name, State::found, allocator.version};

  const TrialResult trial = run_trial({"heap"}, ProbeMode::counts, allocator);
  const std::optional<Allocator>& bound = trial.measurement.bound_allocator;
  if (trial.fault.empty() && bound && bound->name == name) {
    const char* const gap = allocator.version.empty() ? "" : ", ";
    return {name, State::found, allocator.version + gap + library};
  }
  return {name, State::missing, fmt::format("{} could not be preloaded. {}", library, trial.fault),
          "Install it again, or set PEAKMARK_ALLOCATOR_PATH to the folder of one that works."};
}

Finding check_module(const char* name, const char* file, const char* needs) {
  const fs::path path = installation_prefix() / file;
  if (!fs::exists(path)) {
    return {name, State::missing, "Left out of this build",
            fmt::format("Install {}, and build peakmark again.", needs)};
  }
  const std::string fault = run_trial({"load", path}).fault;
  if (fault.empty()) return {name, State::found, "built, and its libraries load"};
  return {name, State::missing, fault, fmt::format("Install {}.", needs)};
}

Finding check_tool(const char* name, const char* use, const char* package) {
  if (const std::optional<fs::path> file = program_file(name)) return {name, State::found, *file};
  return {name, State::missing, fmt::format("Not in PATH. It is for {}", use),
          fmt::format("sudo apt-get install {}", package)};
}

}  // namespace

Findings check_installation() { return {check_probe(), check_scenarios(), check_suites()}; }

Findings check_allocators() {
  Findings findings;
  for (const std::string_view name : kAllocatorNames) {
    findings.push_back(check_allocator(std::string(name)));
  }
  return findings;
}

Findings check_native_libraries() {
  return {
      check_module("hdf5", "libexec/peakmark/libpeakmark-hdf5.so", "libhdf5-dev"),
      check_module("tensor cpu", "lib/peakmark/tensor/cpu.so",
                   "liblapacke-dev and libopenblas-dev"),
      check_module("tensor opencl", "lib/peakmark/tensor/opencl.so",
                   "libclblast-dev and ocl-icd-opencl-dev"),
      check_module("tensor cuda", "lib/peakmark/tensor/cuda.so", "the CUDA toolkit, 12 or later"),
  };
}

Findings check_tools() {
  return {check_tool("git", "`bisect`, and the commit of each result", "git"),
          check_tool("sbatch", "--slurm", "slurm-client")};
}

}  // namespace peakmark::doctor
