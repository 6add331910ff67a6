#include "cluster/task_list.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "model/files.hpp"
#include "model/results_fields.hpp"
#include "suite/settings.hpp"

namespace peakmark {

void fields(auto& field, Is<TaskList::Item> auto& item) {
  // Every member is named, so that a new one cannot compile until it is thought of here.
  auto& [name, kind, params, defaults, launch, setup, settings, repeats, has_unprobed_pass,
         unused_params, expectations, run_arguments, secrets, secrets_file] = item.spec;
  field("results", item.results);
  field("name", name);
  field("kind", kind);
  field("params", params);
  field("defaults", defaults);
  field("setup", setup);
  field("settings", settings);
  field("unused_params", unused_params);
  field("secrets", secrets.marks);
  field("secrets_file", secrets_file);
  field("command", launch.command);
  field("directory", launch.directory);
  field("environment", launch.environment);
  field("allocator", launch.allocator.name);
  field.require(!launch.command.empty(), "command", "should name a program");
}

void fields(auto& field, Is<TaskList> auto& list) {
  field.spread_over_lines();
  field("directory", list.directory);
  field("tasks", list.task_count);
  field("cases", list.items);
  field.require(list.task_count > 0, "tasks", "should be 1 or more");
}

void write_task_list(const std::filesystem::path& path, const TaskList& list) {
  write_atomically(path, [&](const TextSink& sink) {
    JsonWriter json(sink);
    write_json(json, list);
  });
}

TaskList read_task_list(const std::filesystem::path& path) {
  constexpr std::size_t kMaxListBytes = std::size_t{1} << 30;
  try {
    auto list = read_as<TaskList>(JsonDocument(read_file(path, kMaxListBytes)).root());
    for (TaskList::Item& item : list.items) apply_settings(item.spec);
    return list;
  } catch (const JsonError& error) {
    throw InputError(fmt::format("{} is damaged: {}.", path.string(), error.what()));
  }
}

}  // namespace peakmark
