#pragma once

#include "model/json_writer.hpp"
#include "present/terminal/terminal.hpp"
#include "suite/memory_plan.hpp"

namespace peakmark {

void print_plans(const Terminal& out, const std::vector<ScenarioPlan>& plans);
void write_plans_json(const TextSink& sink, const std::vector<ScenarioPlan>& plans);

}  // namespace peakmark
