#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/errors.hpp"
#include "base/installation.hpp"
#include "base/program_search.hpp"
#include "doctor/findings.hpp"
#include "doctor/trial.hpp"
#include "doctor/trial_bytes.hpp"
#include "profile/metrics.hpp"
#include "record/gpu_runtimes.hpp"
#include "suite/scenarios.hpp"
#include "symbols/allocators.hpp"
#include "symbols/debug_files.hpp"

namespace peakmark::doctor {
namespace {

namespace fs = std::filesystem;

constexpr const char* kReinstall = "Build or install peakmark again.";

Finding check_probe() {
  const TrialResult trial = run_trial({"heap"}, ProbeMode::counts);
  std::string fault = trial.fault;
  if (fault.empty() && value_of(trial.measurement.metrics, metric::kPeakHeap) < kTrialBytes) {
    const std::vector<std::string>& warnings = trial.measurement.warnings;
    fault = warnings.empty() ? "A trial block was not counted" : warnings[0];
  }
  if (fault.empty()) return {"probe", State::found, "measured a trial program"};
  return {"probe", State::broken, fault,
          "Check that TMPDIR is a folder that you can write to, or else install peakmark again."};
}

Finding check_built_in(const char* what, const std::vector<std::string>& names) {
  if (names.empty()) return {what, State::missing, "There are none", kReinstall};
  return {what, State::found, fmt::format("{}", fmt::join(names, ", "))};
}

Finding check_scenarios() {
  const std::vector<std::string> names = built_in_scenarios();
  try {
    for (const std::string& name : names) static_cast<void>(describe_scenario(name));
  } catch (const InputError& error) {
    return {"scenarios", State::missing, error.what(), kReinstall};
  }
  return check_built_in("scenarios", names);
}

Finding check_allocator(const std::string& name) {
  Allocator allocator;
  try {
    allocator = find_allocator(name);
  } catch (const InputError& missing) {
    return {name, State::missing, "Not installed", missing.what()};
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

void add_devices(Findings& findings, const char* api, const TrialResult& trial,
                 const char* remedy) {
  for (const std::string& device : trial.found) findings.push_back({api, State::found, device});
  if (!trial.fault.empty()) findings.push_back({api, State::missing, trial.fault, remedy});
}

Finding check_opencl_layer(const Measurement& trial) {
  constexpr const char* kName = "OpenCL layer";
  if (value_of(trial.metrics, metric::kPeakDevice) == kTrialBytes) {
    return {kName, State::found, "recorded a trial buffer exactly"};
  }
  if (!exists(installation_prefix() / "libexec/peakmark" / record::kOpenClLayerFile)) {
    return {kName, State::missing, "It was not built, so OpenCL memory is not recorded",
            "Run `sudo apt-get install opencl-c-headers`, and build peakmark again."};
  }
  return {kName, State::missing, "The loader did not run it, so OpenCL memory is not recorded",
          "Run `sudo apt-get install ocl-icd-libopencl1`, which must be 2.3 or later, and keep the "
          "CUDA toolkit's libOpenCL.so out of the library path."};
}

Findings check_devices() {
  Findings findings;
  const TrialResult opencl = run_trial({"opencl"}, ProbeMode::counts);
  add_devices(findings, "OpenCL", opencl,
              "Install ocl-icd-libopencl1 and your GPU's OpenCL driver. For one that runs on the "
              "CPU: sudo apt-get install pocl-opencl-icd");
  if (opencl.fault.empty()) findings.push_back(check_opencl_layer(opencl.measurement));
  add_devices(findings, "CUDA", run_trial({"cuda"}),
              "With an NVIDIA GPU, install its driver, or put the folder of libcuda.so.1 in "
              "LD_LIBRARY_PATH.");
  return findings;
}

Finding check_stacks() {
  const TrialResult trial = run_trial({"heap"}, ProbeMode::stacks);
  const std::vector<Frame>& frames = trial.measurement.profile.stacks.frames;
  // A packager may strip the trial program, but libc always exports names.
  if (std::ranges::any_of(frames, [](const Frame& frame) { return !frame.function.empty(); })) {
    return {"stacks", State::found, "recorded and named in a trial program"};
  }
  return {"stacks", State::missing, trial.fault.empty() ? "None was recorded" : trial.fault,
          "Stacks need x86-64, and a probe that works."};
}

Finding check_debug_folder(const fs::path& folder) {
  std::size_t count = 0;
  std::error_code error;
  constexpr auto kOptions = fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator entry(folder, kOptions, error), end; !error && entry != end;
       entry.increment(error)) {
    count += entry->path().extension() == ".debug" ? 1 : 0;
  }
  if (count != 0) {
    return {"debug files", State::found, fmt::format("{} in {}", count, folder.string())};
  }
  return {"debug files", State::missing, "None in " + folder.string(),
          "A stripped library needs its -dbg or -dbgsym package, or its debug file in a folder "
          "that PEAKMARK_DEBUG_DIRS names."};
}

Finding check_module(const char* name, const char* file, const char* needs) {
  const fs::path path = installation_prefix() / file;
  if (!fs::exists(path)) {
    return {name, State::missing, "Left out of this build",
            fmt::format("Install {}, and build peakmark again.", needs)};
  }
  const std::string fault = run_trial({"load", path}).fault;
  if (fault.empty()) return {name, State::found, "built, and its libraries load"};
  return {name, State::missing, fault,
          fmt::format("Install {}, in the version that it was built with.", needs)};
}

Finding check_tool(const char* name, const char* use, const char* package) {
  if (const std::optional<fs::path> file = program_file(name)) return {name, State::found, *file};
  return {name, State::missing, fmt::format("Not in PATH. It is for {}", use),
          fmt::format("sudo apt-get install {}", package)};
}

}  // namespace

std::vector<Topic> examine_machine() {
  const Topic installation{
      "installation",
      "peakmark " PEAKMARK_VERSION " in " + installation_prefix().string(),
      {check_probe(), check_scenarios(), check_built_in("suites", built_in_suites())}};
  // The other trials would fail for the same cause, and advise the wrong remedies.
  if (installation.is_broken()) return {installation};

  Findings allocators;
  for (const std::string_view name : kAllocatorNames) {
    allocators.push_back(check_allocator(std::string(name)));
  }
  Findings debug = {check_stacks()};
  for (const fs::path& folder : debug_folders()) debug.push_back(check_debug_folder(folder));
  Findings libraries = {
      check_module("hdf5", "libexec/peakmark/libpeakmark-hdf5.so", "libhdf5-dev"),
      check_module("tensor cpu", "lib/peakmark/tensor/cpu.so",
                   "liblapacke-dev and libopenblas-dev"),
      check_module("tensor opencl", "lib/peakmark/tensor/opencl.so",
                   "libclblast-dev and ocl-icd-opencl-dev"),
      check_module("tensor cuda", "lib/peakmark/tensor/cuda.so", "the CUDA toolkit"),
  };
  Findings python;
  check_pythons(python, libraries);
  const Findings tools = {check_tool("git", "`bisect`, and the commit of each result", "git"),
                          check_tool("sbatch", "--slurm", "slurm-client")};
  return {
      installation,
      {"container", "This machine or container", check_container()},
      {"allocators", "Allocators", allocators},
      {"devices", "Devices", check_devices()},
      {"debug_information", "Debug information", debug},
      {"python", "Python", python},
      {"libraries", "Optional libraries, for scenarios", libraries},
      {"tools", "Other programs", tools},
  };
}

}  // namespace peakmark::doctor
