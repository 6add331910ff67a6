#include "history/runs.hpp"

#include "base/errors.hpp"
#include "history/readings.hpp"
#include "model/results_file.hpp"

namespace peakmark {
namespace {

void add_repeats(const Entry& entry, Results& run, std::vector<std::string>& skipped) {
  try {
    Results stored = read_results(entry.results_file);
    for (CaseResult& result : stored.cases) {
      result.profile = {};
      result.machine.reset();
      run.cases.push_back(std::move(result));
    }
  } catch (const InputError& error) {
    skipped.push_back(std::string(error.what()) + " It is skipped.");
  }
}

}  // namespace

std::vector<Results> runs_of(History& history, RunDetail detail) {
  std::vector<Results> runs;
  for (const Track& track : history.tracks) {
    for (const Night& night : track.nights) {
      Results& run = runs.emplace_back();
      run.started_at = night.first().started_at;
      run.git = night.first().git;
      run.machine.hostname = track.name.machine;
      for (const Entry& entry : night.entries) {
        if (detail == RunDetail::medians) {
          for (const Reading& reading : entry.readings) {
            run.cases.push_back(case_of_medians(track, entry, reading));
          }
        } else {
          add_repeats(entry, run, history.skipped);
        }
      }
    }
  }
  return runs;
}

}  // namespace peakmark
