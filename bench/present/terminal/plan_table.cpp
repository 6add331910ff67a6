#include "present/terminal/plan_table.hpp"

#include <fmt/format.h>

#include <peakmark/size.hpp>

#include "present/terminal/table.hpp"

namespace peakmark {
namespace {

/// format_bytes takes a double, which is not exact for the sizes that a plan can reach.
std::string exact_size(std::int64_t bytes) {
  std::string digits = std::to_string(bytes);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return bytes < 1024 ? digits + " bytes"
                      : fmt::format("{} ({} bytes)", format_size(bytes), digits);
}

void print_plan(const Terminal& out, const ScenarioPlan& plan) {
  out.write(case_label(plan.name, plan.params, "glibc"), Style::bold);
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

void write_plan(JsonWriter& json, const ScenarioPlan& plan) {
  json.begin_object().field("name", plan.name).object_field("params", plan.params);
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

}  // namespace

void print_plans(const Terminal& out, const std::vector<ScenarioPlan>& plans) {
  for (const ScenarioPlan& plan : plans) {
    if (&plan != plans.data()) out.line();
    print_plan(out, plan);
  }
}

void write_plans_json(const TextSink& sink, const std::vector<ScenarioPlan>& plans) {
  JsonWriter json(sink);
  json.begin_object().key("plans").begin_array();
  for (const ScenarioPlan& plan : plans) write_plan(json, plan);
  json.end().end();
}

}  // namespace peakmark
