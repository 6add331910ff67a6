#include "model/results_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "base/errors.hpp"
#include "model/available_memory.hpp"
#include "model/files.hpp"
#include "model/masked_results.hpp"
#include "model/recovery_folder.hpp"
#include "model/results_fields.hpp"

namespace peakmark {
namespace {

/// What follows the last case.
constexpr std::string_view kResultsEnding = "\n ]\n}\n";

Results read_run(const JsonValue& root) {
  auto results = read_as<Results>(root, Facts());
  for (const JsonValue& saved : root["cases"].items()) {
    CaseResult& result = results.cases.emplace_back(read_as<CaseResult>(saved));
    if (!saved.find("idle_passes") && repeats_idled(result)) note_idle_passes(result);
  }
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
  std::error_code ignored;
  if (!exists(path, ignored)) {
    if (std::ranges::any_of(recovery_folders_of(path), &LeftFolder::is_in_use)) {
      throw InputError(
          fmt::format("The profile into {} is still running. Wait for it to end, or use `show`, "
                      "`report` or `export`.",
                      path.string()));
    }
    if (const std::optional<std::string> hint = recovery_hint(path)) throw InputError(*hint);
  }
  return parse_results(read_file(path, kMaxResultsBytes), path.native());
}

void write_results_fields(JsonWriter& json, const Results& results) {
  json.field("format", kResultsFormat).field("version", kResultsVersion);
  write_fields(json, results, Facts());
  write_json(json.key("cases"), results.cases);
}

void write_results(const TextSink& sink, const Results& results) {
  JsonWriter json(sink);
  write_results_fields(json.begin_object(), results);
  json.end();
}

void write_results(const std::filesystem::path& path, const Results& results) {
  write_atomically(path, [&](const TextSink& sink) { write_results(sink, results); });
}

bool append_case(const std::filesystem::path& path, const CaseResult& result) {
  std::string text;
  JsonWriter json([&](std::string_view piece) { text += piece; });
  write_json(json.begin_object().key("cases").begin_array(), result);
  json.end().end();
  const std::string_view items = std::string_view(text).substr(text.find('[') + 1);
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  file.seekp(-std::ssize(kResultsEnding), std::ios::end);
  return (file << ',' << items).flush().good();
}

}  // namespace peakmark
