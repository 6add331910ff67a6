#include "cluster/task.hpp"

#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "base/errors.hpp"
#include "base/interrupts.hpp"
#include "base/scratch_directory.hpp"
#include "cluster/used_files.hpp"
#include "model/files.hpp"
#include "model/results_fields.hpp"
#include "model/results_file.hpp"
#include "runner/run_case.hpp"
#include "runner/run_facts.hpp"
#include "suite/settings.hpp"
#include "symbols/allocators.hpp"

namespace peakmark {

void fields(auto& field, Is<TaskList::Item> auto& item) {
  // Every member is named, so that a new one cannot compile until it is thought of here.
  auto& [name, kind, params, defaults, launch, setup, settings, repeats, repeats_only_noise,
         has_unprobed_pass, keeps_all_stacks, unused_params, expectations, run_arguments, secrets,
         secrets_file] = item.spec;
  field("results", item.results);
  field("name", name);
  field("kind", kind);
  field("params", params);
  field("defaults", defaults);
  field("setup", setup);
  field("settings", settings);
  field("unused_params", unused_params);
  field("secrets", secrets.marks);
  field("command", launch.command);
  field("directory", launch.directory);
  field("environment", launch.environment);
  field("wrappers", launch.wrappers);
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

namespace {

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

/// To cancel a task, Slurm signals each of its processes in turn. A command that got its signal
/// before peakmark did was cut short, and must not be saved as one that crashed or finished.
void throw_if_being_cancelled() {
  std::this_thread::sleep_for(std::chrono::milliseconds(250));
  throw_if_interrupted();
}

}  // namespace

void write_task_list(const std::filesystem::path& path, const TaskList& list) {
  write_atomically(path, [&](const TextSink& sink) {
    JsonWriter json(sink);
    write_json(json, list);
  });
}

void run_task(const std::filesystem::path& list_file, std::size_t task) {
  const TaskList list = read_task_list(list_file);
  // Slurm would fall back on /tmp if the node lacked the folder.
  std::filesystem::current_path(list.directory);
  const InterruptWatch watch;
  const ScratchDirectory scratch;
  std::vector<Case> cases;
  for (std::size_t i = task; i < list.items.size(); i += list.task_count) {
    cases.push_back(list.items[i].spec);
  }
  if (cases.empty()) return;
  UsedFiles used(cases, list.items[task].results.parent_path());
  for (std::size_t i = task; i < list.items.size(); i += list.task_count) {
    auto [spec, results_file] = list.items[i];
    // A task that was pre-empted starts again from the top.
    if (exists(results_file)) continue;
    spec.launch.allocator = find_allocator(spec.launch.allocator.name);
    Results results = start_results();
    results.cases.push_back(run_case(spec, {scratch.path()}));
    throw_if_being_cancelled();
    used.save(spec, results.cases[0], results_file);
    write_results(results_file, results);
  }
}

}  // namespace peakmark
