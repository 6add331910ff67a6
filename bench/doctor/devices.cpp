#include "base/installation.hpp"
#include "doctor/findings.hpp"
#include "doctor/trial.hpp"
#include "profile/metrics.hpp"
#include "record/gpu_runtimes.hpp"

namespace peakmark::doctor {
namespace {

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

}  // namespace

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

}  // namespace peakmark::doctor
