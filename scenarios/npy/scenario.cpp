// The npy scenario: does saving an array need a second copy of it?

#include <peakmark/driver.hpp>
#include <peakmark/scenario.hpp>

#include "common/destination.hpp"
#include "npy_file.hpp"

namespace peakmark::npy {
namespace {

const SizeParameter size("size", "64MiB",
                         "Bytes in the array, rounded down to a multiple of 8KiB.");
const ChoiceParameter layout("layout", "c", "How the array lies in memory.",
                             {"c", "fortran", "strided"});
const ChoiceParameter writer("writer", "stream", "Write as it goes, or gather a whole copy first.",
                             {"stream", "buffer"});
const ChoiceParameter library("library", "native", "What saves the array.", {"native", "numpy"});
const TextParameter dest("dest", "", "A new file in which to keep the array.");

const Driver kNumpy{"npy.with_numpy", {"numpy>=1.20"}};

std::uint64_t planes() {
  if (*size < kPlaneBytes) size.reject("the array needs at least 8KiB.");
  return *size / kPlaneBytes;
}

Array make_array() {
  const Phase phase("fill");
  Array array{planes(), *layout == "c" ? Layout::kC : Layout::kStrided};
  if (*layout == "fortran") array.layout = Layout::kFortran;
  array.fill();
  return array;
}

void set_up() {
  if (*library == "numpy") require_driver(kNumpy);
  claim_destination(dest, (planes() + 1) * kPlaneBytes);
}

void run(benchmark::State& state) {
  const fs::path path = destination(dest);
  if (*library == "numpy") {
    return run_driver(
        state, kNumpy,
        {{"planes", planes()}, {"layout", *layout}, {"writer", *writer}, {"path", path}});
  }
  const Array array = make_array();
  for ([[maybe_unused]] auto _ : state) {
    const Phase phase("save");
    save(array, path, *writer == "buffer");
  }
  const Phase phase("check");
  check_saved(array, path);
  state.counters["array_bytes"] = static_cast<double>(array.planes * kPlaneBytes);
}

}  // namespace
}  // namespace peakmark::npy

PEAKMARK_SCENARIO(.name = "npy", .help = "Save an array as a .npy file.", .run = peakmark::npy::run,
                  .setup = peakmark::npy::set_up)
