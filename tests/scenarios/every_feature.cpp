// A scenario with every type of parameter, which ends in whichever way it is told to.

#include <unistd.h>

#include <fstream>
#include <iostream>
#include <peakmark/scenario.hpp>

namespace {

const peakmark::SizeParameter size("size", "1KiB", "Disk space to ask for.");
const peakmark::IntegerParameter count("count", "3", "A \"quoted\" help.", -5, 1'000'000);
const peakmark::RealParameter ratio("ratio", "0.5", "A ratio.");
const peakmark::FlagParameter cold("cold", "false", "A flag.");
const peakmark::TextParameter label("label", "", "Printed as it is.");
const peakmark::ChoiceParameter ending("ending", "right", "How it ends.",
                                       {"right", "wrong", "skip", "throw", "error", "no_loop",
                                        "hang", "half_fixture"});

void set_up() {
  peakmark::make_fixture("input", *size, [](const std::filesystem::path& path) {
    std::ofstream(path) << *count;
    if (*ending == "half_fixture") throw std::runtime_error("The fixture broke.");
  });
}

void run(benchmark::State& state) {
  int fixture_count = 0;
  std::ifstream(peakmark::fixture("input")) >> fixture_count;
  if (*ending == "skip") peakmark::skip("No GPU here.\nBuy one.");
  if (*ending == "error") return state.SkipWithError("Its own error.");
  if (*ending == "no_loop") return;
  for ([[maybe_unused]] auto _ : state) {
    if (*ending == "throw") throw std::runtime_error("It broke.");
    if (*ending != "hang") continue;
    std::cout << "hanging" << std::endl;
    pause();
  }
  peakmark::check(*ending != "wrong", "it was told to be.");
  state.SetLabel(*label);
  state.counters["size"] = static_cast<double>(*size);
  state.counters["count"] = static_cast<double>(*count);
  state.counters["ratio"] = *ratio;
  state.counters["cold"] = *cold ? 1 : 0;
  state.counters["fixture_count"] = fixture_count;
}

}  // namespace

PEAKMARK_SCENARIO(.name = "every_feature", .help = "For tests.", .run = run, .setup = set_up)
