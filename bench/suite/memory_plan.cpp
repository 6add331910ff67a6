#include "suite/memory_plan.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "model/json_reader.hpp"
#include "suite/query.hpp"

namespace peakmark {
namespace {

ScenarioPlan parse_plan(const Case& spec, const JsonValue& answer) {
  if (const auto reason = answer.find("skipped")) return {spec.name, spec.params, reason->text()};
  if (const auto error = answer.find("error")) throw InputError(error->text());

  ScenarioPlan plan{.name = spec.name,
                    .params = spec.params,
                    .device = answer["device"].text(),
                    .parts = answer["parts"].texts(),
                    .budget_bytes = answer["budget_bytes"].integer(),
                    .obstacle = answer["obstacle"].text()};
  for (const JsonValue& item : answer["steps"].items(1)) {
    ScenarioPlan::Step& step = plan.steps.emplace_back();
    step.name = item["name"].text();
    for (const JsonValue& part : item["bytes"].items()) {
      const std::int64_t bytes = step.bytes.emplace_back(part.integer());
      if (bytes < 0 || __builtin_add_overflow(step.total, bytes, &step.total)) {
        part.reject("should keep the step's total between 0 and 8 EiB");
      }
    }
    if (step.bytes.size() != plan.parts.size()) item.reject("should have bytes for each part");
  }
  return plan;
}

}  // namespace

ScenarioPlan ask_for_plan(const Case& spec) {
  if (spec.kind != CaseKind::scenario) {
    throw InputError(
        fmt::format("{} is no scenario, so it has no plan. Try: peakmark plan tensor", spec.name));
  }
  Query query{spec.launch.command, spec.launch.directory, spec.launch.environment};
  query.command.emplace_back("--peakmark_plan");
  try {
    return parse_plan(spec, JsonDocument(ask(query)).root());
  } catch (const JsonError& error) {
    throw InputError(fmt::format("Cannot read the plan of {}: {}.", spec.name, error.what()));
  }
}

}  // namespace peakmark
