#pragma once

#include <optional>
#include <string>
#include <vector>

#include "suite/request.hpp"

namespace peakmark {

struct PredictOptions {
  Request request;  ///< Its target may also be a results file.
  std::vector<std::string> at;
  std::optional<std::string> budget;
  std::string budget_for = "host";
  std::string time_allowance = "2m";
  std::string memory_allowance = "1GiB";
  bool skips_extra_runs = false;
  bool as_json = false;
  std::string output;
};
int predict_command(const PredictOptions& options);

inline constexpr const char* kPredictExamples =
    R"(What to predict is a TARGET, --gbench BINARY, -- COMMAND..., or a results file.
Without -p for a parameter of --at, peakmark picks the sizes, within the allowances.

Examples:
  peakmark predict -p n=1000,2000,4000,8000,16000 --at n=1e6 --budget 16GiB -- ./job {n}
  peakmark predict npy -p writer=stream,buffer --at size=70GB --budget 80GB
  peakmark predict peakmark-npy-prediction.json --at size=200GB

Exit code: 0 if it fits, 1 if it exceeds the budget, 2 for bad input, 3 if the runs cannot tell.)";

}  // namespace peakmark
