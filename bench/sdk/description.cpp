#include <nlohmann/json.hpp>
#include <sstream>

#include "internal.hpp"

namespace peakmark::scenario {

std::string describe_as_json(const Scenario& scenario) {
  using Json = nlohmann::ordered_json;
  Json parameters = Json::array();
  for (const Parameter* const parameter : declared_parameters()) {
    const ParameterDescription& description = parameter->description();
    Json& entry = parameters.emplace_back();
    entry["name"] = description.name;
    entry["type"] = description.type;
    entry["default"] = description.default_text;
    if (!description.choices.empty()) entry["choices"] = description.choices;
    entry["help"] = description.help;
  }
  const Json whole = {{"name", scenario.name}, {"help", scenario.help}, {"parameters", parameters}};
  return whole.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string plan_as_json(const Scenario& scenario) {
  nlohmann::ordered_json answer;
  try {
    if (scenario.plan == nullptr) {
      throw ParameterError(std::string("The scenario ") + scenario.name +
                           " makes no plan. Measure it with `peakmark run`.");
    }
    const MemoryPlan plan = scenario.plan();
    answer = {{"device", plan.device},
              {"parts", plan.parts},
              {"budget_bytes", plan.budget_bytes},
              {"obstacle", plan.obstacle}};
    for (const auto& [name, bytes] : plan.steps) {
      answer["steps"].push_back({{"name", name}, {"bytes", bytes}});
    }
  } catch (...) {
    const Outcome outcome = outcome_of(std::current_exception());
    answer[outcome.exit_code == ExitCode::kSkipped ? "skipped" : "error"] = outcome.message;
  }
  return answer.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

std::string describe_as_help(const Scenario& scenario) {
  std::ostringstream text;
  // peakmark knows a scenario by the last flag's name. A comparison with it may be compiled into
  // instructions, so this is what keeps it in the binary as text.
  text << scenario.name << ": " << scenario.help << "\n\n"
       << "Usage: " << scenario.name << " [--param=NAME=VALUE]... [--benchmark_...]...\n"
       << "       " << scenario.name << " --peakmark_describe\n\n"
       << "Run alone, it is a Google Benchmark program. To measure memory, use peakmark run.\n\n";
  for (const Parameter* const parameter : declared_parameters()) {
    const ParameterDescription& description = parameter->description();
    text << "  " << description.name << "=" << description.default_text << " ("
         << (description.choices.empty() ? description.type : join_names(description.choices))
         << ")\n      " << description.help << "\n";
  }
  return text.str();
}

}  // namespace peakmark::scenario
