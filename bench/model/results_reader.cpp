#include <fmt/core.h>

#include "base/errors.hpp"
#include "model/available_memory.hpp"
#include "model/files.hpp"
#include "model/idle_passes.hpp"
#include "model/json_fields.hpp"
#include "model/masked_results.hpp"
#include "model/names.hpp"
#include "model/results_file.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxResultsBytes = std::size_t{2} << 30;

Outcome read_outcome(const JsonValue& object) {
  Outcome outcome{object["status"].enumerator<Status>(kStatusNames)};
  if (const auto code = object.find("exit_code")) outcome.exit_code = code->small_integer();
  if (const auto signal = object.find("signal")) outcome.signal_number = read_signal(*signal);
  return outcome;
}

Parameters read_parameters(const JsonValue& list) {
  Parameters parameters;
  for (const JsonValue& item : list.items()) {
    Parameter& parameter = parameters.emplace_back();
    parameter.name = item["name"].text();
    parameter.value = item["value"].text();
  }
  return parameters;
}

Allocator read_allocator(const JsonValue& object) {
  Allocator allocator;
  allocator.name = object["name"].text();
  allocator.version = object["version"].text();
  allocator.library = object["library"].text();
  return allocator;
}

Sample read_sample(const JsonValue& object) {
  Sample sample;
  sample.outcome = read_outcome(object);
  sample.rss_and_time_from = object["rss_and_time_from"].enumerator<Pass>(kPassNames);
  sample.metrics = read_metrics(object["metrics"]);
  for (const auto& [name, value] : object["counters"].members()) {
    sample.counters[name] = value.number();
  }
  for (const JsonValue& item : object["phases"].items()) {
    Phase& phase = sample.phases.emplace_back();
    phase.name = item["name"].text();
    phase.metrics = read_metrics(item["metrics"]);
  }
  return sample;
}

Machine read_machine(const JsonValue& object) {
  Machine machine;
  machine.hostname = object["hostname"].text();
  machine.cpu = object["cpu"].text();
  machine.architecture = object["architecture"].text();
  machine.cpu_count = object["cpu_count"].integer();
  machine.memory_bytes = object["memory_bytes"].integer();
  machine.os = object["os"].text();
  machine.kernel = object["kernel"].text();
  machine.page_bytes = object["page_bytes"].integer();
  machine.huge_pages = object["huge_pages"].text();
  machine.libc = object["libc"].text();
  return machine;
}

CaseResult read_case(const JsonValue& object) {
  CaseResult result;
  result.name = object["name"].text();
  result.kind = object["kind"].enumerator<CaseKind>(kCaseKindNames);
  result.params = read_parameters(object["params"]);
  result.defaults = read_parameters(object["defaults"]);
  result.command = object["command"].texts();
  result.setup = object["setup"].texts();
  result.allocator = read_allocator(object["allocator"]);
  if (const auto bound = object.find("bound_allocator")) {
    result.bound_allocator = read_allocator(*bound);
  }
  const JsonValue limits = object["limits"];
  if (const auto timeout = limits.find("timeout_seconds")) {
    result.timeout_seconds = timeout->number();
  }
  result.heap_limit_bytes = limits["heap_bytes"].integer_or_null();
  result.rss_limit_bytes = limits["rss_bytes"].integer_or_null();
  if (const auto limit = limits.find("device_bytes")) result.device_limit_bytes = limit->integer();
  result.outcome = read_outcome(object);
  result.reason = object["reason"].text();
  result.output_tail = object["output_tail"].text();
  result.warnings = object["warnings"].texts();
  if (const auto list = object.find("tolerances")) result.expectations.tolerances = list->texts();
  if (const auto list = object.find("assertions")) result.expectations.assertions = list->texts();
  if (const auto list = object.find("run_arguments")) result.run_arguments = list->texts();
  if (const auto libraries = object.find("libraries")) {
    for (const auto& [name, version] : libraries->members()) {
      result.libraries[name] = version.text();
    }
  }
  for (const JsonValue& sample : object["samples"].items()) {
    result.samples.push_back(read_sample(sample));
  }
  result.profile = read_profile(object["profile"]);
  if (const auto machine = object.find("machine")) result.machine = read_machine(*machine);
  if (const auto flag = object.find("idle_passes")) {
    result.has_idle_passes = flag->boolean();
  } else if (repeats_idled(result)) {
    note_idle_passes(result);
  }
  return result;
}

Shard read_shard(const JsonValue& object) {
  Shard shard;
  shard.number = object["number"].small_integer();
  shard.count = object["count"].small_integer();
  shard.matrix_cases = object["matrix_cases"].small_integer();
  shard.matrix = object["matrix"].text();
  if (shard.number < 1 || shard.number > shard.count) {
    object["number"].reject("should be from 1 to the count");
  }
  if (shard.matrix_cases < 1) object["matrix_cases"].reject("should be 1 or more");
  return shard;
}

Results read_run(const JsonValue& root) {
  Results results;
  results.peakmark_version = root["peakmark_version"].text();
  results.started_at = root["started_at"].text();
  results.is_interrupted = root["interrupted"].boolean();
  results.machine = read_machine(root["machine"]);
  if (const auto git = root.find("git")) {
    const bool is_dirty = (*git)["dirty"].boolean();
    results.git = GitState{(*git)["commit"].text(), is_dirty};
  }
  if (const auto shard = root.find("shard")) results.shard = read_shard(*shard);
  for (const JsonValue& item : root["cases"].items()) results.cases.push_back(read_case(item));
  // Release 0.1.0 saved commands whole.
  mask_secrets(results.cases);
  return results;
}

/// A run that was killed while it added a case to its file has left a part of that case.
JsonDocument whole_cases_of(std::string_view text) {
  constexpr std::size_t kHeadBytes = 256;
  constexpr std::string_view kCaseEnd = "\n  }";
  const std::size_t last = text.rfind(kCaseEnd);
  try {
    return JsonDocument(text);
  } catch (const JsonError&) {
    const bool is_interrupted =
        text.substr(0, kHeadBytes).find(R"("interrupted": true)") != text.npos;
    if (!is_interrupted || last == text.npos || text.ends_with(kResultsEnding)) throw;
  }
  return JsonDocument(std::string(text.substr(0, last + kCaseEnd.size())).append(kResultsEnding));
}

[[noreturn]] void reject_foreign(std::string_view file_name, std::string_view cause) {
  throw InputError(
      fmt::format("{} is not a peakmark results file: {}. Give a file that `peakmark run` or "
                  "`peakmark profile` saved.",
                  file_name, cause));
}

}  // namespace

Results parse_results(std::string_view text, std::string_view file_name) {
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos) reject_foreign(file_name, "it is empty");
  if (text[start] != '{') reject_foreign(file_name, "it is not a JSON object");
  check_fits_in_memory(file_name, JsonDocument::bytes_for(text));
  try {
    const JsonDocument document = whole_cases_of(text);
    const JsonValue root = document.root();
    const std::optional<JsonValue> format = root.find("format");
    if (!format || !format->is_text() || format->text() != kResultsFormat) {
      reject_foreign(file_name, fmt::format(R"(it lacks "format": "{}")", kResultsFormat));
    }
    const std::int64_t version = root["version"].integer();
    if (version < 1) root["version"].reject("should be 1 or more");
    if (version > kResultsVersion) {
      throw InputError(fmt::format(
          "{} has format version {}, and this peakmark reads up to version {}. Use a newer one.",
          file_name, version, kResultsVersion));
    }
    return read_run(root);
  } catch (const JsonError& error) {
    throw InputError(
        fmt::format("{} is damaged: {}. Copy it or measure again.", file_name, error.what()));
  }
}

Results read_results(const std::filesystem::path& path) {
  return parse_results(read_file(path, kMaxResultsBytes), path.native());
}

}  // namespace peakmark
