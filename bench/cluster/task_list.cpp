#include "cluster/task_list.hpp"

#include <fmt/core.h>

#include <charconv>

#include "capture/errors.hpp"
#include "model/files.hpp"
#include "model/json_reader.hpp"
#include "model/names.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxListBytes = std::size_t{1} << 30;

/// JSON holds only UTF-8, but a path or an argument may be any bytes, so those become %XX.
std::string encoded(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    const auto code = static_cast<unsigned char>(byte);
    text += code >= 0x80 || byte == '%' ? fmt::format("%{:02x}", code) : std::string(1, byte);
  }
  return text;
}

std::string decoded(const JsonValue& value) {
  const std::string& text = value.text();
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto code = static_cast<unsigned char>(text[i]);
    if (code == '%') {
      if (i + 2 >= text.size()) value.reject("ends within an escape");
      std::from_chars(&text[i + 1], &text[i + 3], code, 16);
      i += 2;
    }
    bytes += static_cast<char>(code);
  }
  return bytes;
}

void write_words(JsonWriter& json, std::string_view key, const std::vector<std::string>& words) {
  json.key(key).begin_array();
  for (const std::string& word : words) json.value(encoded(word));
  json.end();
}

std::vector<std::string> read_words(const JsonValue& list) {
  std::vector<std::string> words;
  for (const JsonValue& word : list.items()) words.push_back(decoded(word));
  return words;
}

template <typename Pairs>
void write_pairs(JsonWriter& json, std::string_view key, const Pairs& pairs) {
  json.key(key).begin_array();
  for (const auto& [name, value] : pairs) {
    json.begin_object().field("name", encoded(name)).field("value", encoded(value)).end();
  }
  json.end();
}

template <typename Pairs>
Pairs read_pairs(const JsonValue& list) {
  Pairs pairs;
  for (const JsonValue& item : list.items()) {
    std::string name = decoded(item["name"]);
    std::string value = decoded(item["value"]);
    pairs.insert(pairs.end(), {std::move(name), std::move(value)});
  }
  return pairs;
}

void write_case(JsonWriter& json, const Case& spec) {
  // Every member is named, so that a new one cannot compile until it is sent to the nodes too.
  const auto& [name, kind, params, defaults, launch, setup, repeats, has_unprobed_pass, warnings,
               expectations, run_arguments] = spec;
  const auto& [command, directory, environment, allocator, probe, limits, is_attached, inputs,
               ends_daemons, on_progress] = launch;
  const auto& [timeout_seconds, heap_bytes, rss_bytes, device_bytes] = limits;

  json.field("name", encoded(name)).field("kind", name_of(kind));
  write_pairs(json, "params", params);
  write_pairs(json, "defaults", defaults);
  write_words(json, "setup", setup);
  json.field("repeats", repeats).field("unprobed_pass", has_unprobed_pass);
  write_words(json, "warnings", warnings);
  write_words(json, "command", command);
  json.field("directory", encoded(directory.native()));
  write_pairs(json, "environment", environment);
  json.field("allocator", allocator.name).field("stacks", probe == ProbeMode::stacks);
  json.field("timeout_seconds", timeout_seconds).field("heap_bytes", heap_bytes);
  json.field("rss_bytes", rss_bytes).field("device_bytes", device_bytes);
}

Case read_case(const JsonValue& object) {
  Case spec;
  spec.name = decoded(object["name"]);
  spec.kind = object["kind"].enumerator<CaseKind>(kCaseKindNames);
  spec.params = read_pairs<Parameters>(object["params"]);
  spec.defaults = read_pairs<Parameters>(object["defaults"]);
  spec.setup = read_words(object["setup"]);
  spec.repeats = object["repeats"].small_integer();
  spec.has_unprobed_pass = object["unprobed_pass"].boolean();
  spec.warnings = read_words(object["warnings"]);

  CaptureOptions& launch = spec.launch;
  launch.command = read_words(object["command"]);
  if (launch.command.empty()) object["command"].reject("should name a program");
  launch.directory = decoded(object["directory"]);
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
    json.begin_object().field("directory", encoded(list.directory.native()));
    json.field("tasks", list.task_count).key("cases").begin_array();
    for (const auto& [spec, results] : list.items) {
      json.begin_object(JsonWriter::Layout::one_line).field("results", encoded(results.native()));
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
    list.directory = decoded(root["directory"]);
    list.task_count = root["tasks"].unsigned_integer();
    if (list.task_count == 0) root["tasks"].reject("should be 1 or more");
    for (const JsonValue& object : root["cases"].items()) {
      TaskList::Item& item = list.items.emplace_back();
      item.spec = read_case(object);
      item.results = decoded(object["results"]);
    }
    return list;
  } catch (const JsonError& error) {
    throw InputError(fmt::format("{} is damaged: {}.", path.string(), error.what()));
  }
}

}  // namespace peakmark
