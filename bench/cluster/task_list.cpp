#include "cluster/task_list.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "model/files.hpp"
#include "model/json_reader.hpp"
#include "model/names.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxListBytes = std::size_t{1} << 30;

template <typename Pairs>
void write_pairs(JsonWriter& json, std::string_view key, const Pairs& pairs) {
  json.key(key).begin_array();
  for (const auto& [name, value] : pairs) {
    json.begin_object().field("name", name).field("value", value).end();
  }
  json.end();
}

template <typename Pairs>
Pairs read_pairs(const JsonValue& list) {
  Pairs pairs;
  for (const JsonValue& item : list.items()) {
    std::string name = item["name"].text();
    std::string value = item["value"].text();
    pairs.insert(pairs.end(), {std::move(name), std::move(value)});
  }
  return pairs;
}

void write_case(JsonWriter& json, const Case& spec) {
  // Every member is named, so that a new one cannot compile until it is sent to the nodes too.
  const auto& [name, kind, params, defaults, launch, setup, repeats, has_unprobed_pass, warnings,
               expectations, run_arguments, secrets, secrets_file] = spec;
  const auto& [command, directory, environment, allocator, probe, limits, is_attached, inputs,
               ends_daemons, on_progress] = launch;
  const auto& [timeout_seconds, heap_bytes, rss_bytes, device_bytes] = limits;

  json.field("name", name).field("kind", name_of(kind));
  write_pairs(json, "params", params);
  write_pairs(json, "defaults", defaults);
  json.field("setup", setup);
  json.field("repeats", repeats).field("unprobed_pass", has_unprobed_pass);
  json.field("warnings", warnings);
  write_pairs(json, "secrets", secrets.marks);
  json.field("secrets_file", secrets_file.native()).field("command", command);
  json.field("directory", directory.native());
  write_pairs(json, "environment", environment);
  json.field("allocator", allocator.name).field("stacks", probe == ProbeMode::stacks);
  json.field("timeout_seconds", timeout_seconds).field("heap_bytes", heap_bytes);
  json.field("rss_bytes", rss_bytes).field("device_bytes", device_bytes);
}

Case read_case(const JsonValue& object) {
  Case spec;
  spec.name = object["name"].text();
  spec.kind = object["kind"].enumerator<CaseKind>(kCaseKindNames);
  spec.params = read_pairs<Parameters>(object["params"]);
  spec.defaults = read_pairs<Parameters>(object["defaults"]);
  spec.setup = object["setup"].texts();
  spec.repeats = object["repeats"].small_integer();
  spec.has_unprobed_pass = object["unprobed_pass"].boolean();
  spec.warnings = object["warnings"].texts();
  spec.secrets.marks = read_pairs<decltype(spec.secrets.marks)>(object["secrets"]);
  spec.secrets_file = object["secrets_file"].text();

  CaptureOptions& launch = spec.launch;
  launch.command = object["command"].texts();
  if (launch.command.empty()) object["command"].reject("should name a program");
  launch.directory = object["directory"].text();
  launch.environment = read_pairs<decltype(launch.environment)>(object["environment"]);
  launch.allocator.name = object["allocator"].text();
  launch.probe = object["stacks"].boolean() ? ProbeMode::stacks : ProbeMode::counts;
  if (const auto timeout = object.find("timeout_seconds")) {
    launch.limits.timeout_seconds = timeout->number();
  }
  launch.limits.heap_bytes = object["heap_bytes"].integer_or_null();
  launch.limits.rss_bytes = object["rss_bytes"].integer_or_null();
  launch.limits.device_bytes = object["device_bytes"].integer_or_null();
  return spec;
}

}  // namespace

void write_task_list(const std::filesystem::path& path, const TaskList& list) {
  write_atomically(path, [&](const TextSink& sink) {
    JsonWriter json(sink);
    json.begin_object().field("directory", list.directory.native());
    json.field("tasks", list.task_count).key("cases").begin_array();
    for (const auto& [spec, results] : list.items) {
      json.begin_object(JsonWriter::Layout::one_line).field("results", results.native());
      write_case(json, spec);
      json.end();
    }
    json.end().end();
  });
}

TaskList read_task_list(const std::filesystem::path& path) {
  try {
    const JsonDocument document(read_file(path, kMaxListBytes));
    const JsonValue root = document.root();
    TaskList list;
    list.directory = root["directory"].text();
    list.task_count = root["tasks"].unsigned_integer();
    if (list.task_count == 0) root["tasks"].reject("should be 1 or more");
    for (const JsonValue& object : root["cases"].items()) {
      TaskList::Item& item = list.items.emplace_back();
      item.spec = read_case(object);
      item.results = object["results"].text();
    }
    return list;
  } catch (const JsonError& error) {
    throw InputError(fmt::format("{} is damaged: {}.", path.string(), error.what()));
  }
}

}  // namespace peakmark
