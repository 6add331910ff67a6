#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <peakmark/size.hpp>

#include "cli/flags.hpp"
#include "model/json_writer.hpp"
#include "model/names.hpp"
#include "present/terminal/table.hpp"
#include "suite/memory_plan.hpp"

namespace peakmark {
namespace {

struct PlanOptions {
  Request request;
  bool as_json = false;
};

/// format_bytes takes a double, which is not exact for the sizes that a plan can reach.
std::string exact_size(std::int64_t bytes) {
  std::string digits = std::to_string(bytes);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return bytes < 1024 ? digits + " bytes"
                      : fmt::format("{} ({} bytes)", format_size(bytes), digits);
}

void print_plan(const Terminal& out, const Case& spec, const ScenarioPlan& plan) {
  out.write(case_label(spec.name, spec.params, "glibc"), Style::bold);
  if (plan.skipped) {
    out.line(" was skipped", Style::warning);
    out.lines("  ", *plan.skipped);
    return;
  }
  out.line(fmt::format(" needs at most {} on {}", exact_size(plan.peak().total), plan.device));

  Table table{.columns = {{"step"}}};
  for (const std::string& part : plan.parts) table.columns.push_back({part, Align::right});
  table.columns.insert(table.columns.end(), {{"total", Align::right}, {}});
  for (const ScenarioPlan::Step& step : plan.steps) {
    std::vector<Cell>& row = table.rows.emplace_back(1, Cell{step.name});
    for (const std::int64_t bytes : step.bytes)
      row.push_back({bytes == 0 ? "-" : format_size(bytes)});
    row.push_back({format_size(step.total)});
    row.push_back({&step == &plan.peak() ? "peak" : "", Style::bold});
  }
  print_table(out, table);
  if (plan.is_over_budget()) {
    out.line(fmt::format("That is {} over the budget of {}.",
                         exact_size(plan.peak().total - plan.budget_bytes),
                         format_size(plan.budget_bytes)),
             Style::fault);
  } else if (plan.budget_bytes != 0) {
    out.line(fmt::format("That fits the budget of {}.", format_size(plan.budget_bytes)));
  }
  if (!plan.obstacle.empty()) out.line("It cannot run here. " + plan.obstacle, Style::warning);
}

void write_plan(JsonWriter& json, const Case& spec, const ScenarioPlan& plan) {
  json.begin_object().field("name", spec.name).object_field("params", spec.params);
  if (plan.skipped) {
    json.field("status", "skipped").field("reason", *plan.skipped).end();
    return;
  }
  json.field("status", plan.is_over_budget() ? "over_budget" : "ok");
  json.field("device", plan.device).field("bytes", plan.peak().total);
  json.field("obstacle", plan.obstacle.empty() ? std::nullopt : std::optional(plan.obstacle));
  json.key("steps").begin_array();
  for (const ScenarioPlan::Step& step : plan.steps) {
    json.begin_object(kOneLine).field("name", step.name);
    json.field("bytes", step.total).key("parts").begin_object();
    for (std::size_t i = 0; i < plan.parts.size(); ++i) json.field(plan.parts[i], step.bytes[i]);
    json.end().end();
  }
  json.end().end();
}

int plan_cases(const PlanOptions& options) {
  Request request = options.request;
  request.allocators = {"glibc"};  // A suite's others would only repeat each plan.
  const std::vector<Case> cases = make_plan(request).cases;
  std::vector<ScenarioPlan> plans;
  plans.reserve(cases.size());
  for (const Case& spec : cases) plans.push_back(ask_for_plan(spec));

  if (options.as_json) {
    JsonWriter json(write_to_stdout);
    json.begin_object().key("plans").begin_array();
    for (std::size_t i = 0; i < cases.size(); ++i) write_plan(json, cases[i], plans[i]);
    json.end().end();
  } else {
    const Terminal out(stdout);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      if (i != 0) out.line();
      print_plan(out, cases[i], plans[i]);
    }
  }
  return std::ranges::any_of(plans, &ScenarioPlan::is_over_budget) ? kExitFailed : kExitFine;
}

}  // namespace

Command plan_command() {
  static PlanOptions options;
  const Flags flags = {
      {"TARGET",
       &options.request.target,
       "A scenario that plans, or a suite of them",
       {.is_required = true}},
      {"-p,--param NAME=V1,V2", &options.request.params, "Sweep a parameter"},
      json_flag(options.as_json),
  };
  return {.name = "plan",
          .summary = "Print the memory that a scenario would need, without running it",
          .flags = flags,
          .run = [] { return plan_cases(options); },
          .examples = R"(Example:
  peakmark plan tensor -p op=svd,qr -p n=100000 -p dtype=complex128 -p budget=80GiB

Exit code: 1 if a plan is over its budget.)"};
}

}  // namespace peakmark
