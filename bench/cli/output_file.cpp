#include "cli/output_file.hpp"

#include <fmt/format.h>

#include <csignal>
#include <fstream>

#include "base/errors.hpp"
#include "model/files.hpp"
#include "model/json_reader.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

/// A word may be a file, a flag with one, or a line for a shell.
void add_named_files(const fs::path& folder, const std::vector<std::string>& command,
                     InputFiles& inputs) {
  for (std::string_view word : command) {
    inputs.insert(folder / word);
    while (!word.empty()) {
      const std::string_view part = word.substr(0, word.find_first_of(" \t\n=<>|;&'\"()"));
      inputs.insert(folder / part);
      word.remove_prefix(std::min(part.size() + 1, word.size()));
    }
  }
}

}  // namespace

InputFiles inputs_of(const Plan& plan) {
  InputFiles inputs = {plan.suite_file, "/dev/stdin"};
  for (const Case& spec : plan.cases) {
    add_named_files(spec.launch.directory, spec.launch.command, inputs);
    add_named_files(spec.launch.directory, spec.setup, inputs);
  }
  return inputs;
}

InputFiles inputs_of(const Results& results) {
  InputFiles inputs;
  for (const CaseResult& result : results.cases) {
    add_named_files({}, result.command, inputs);
    add_named_files({}, result.setup, inputs);
  }
  return inputs;
}

bool has_content(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && !fs::is_empty(path, ignored);
}

void spare_inputs(std::string_view what, const fs::path& path, const InputFiles& inputs) {
  if (!has_content(path)) return;
  std::error_code ignored;
  for (const fs::path& input : inputs) {
    if (!fs::equivalent(path, input, ignored)) continue;
    throw InputError(fmt::format("{} would replace {}, which is an input. Choose another file.",
                                 what, input == "/dev/stdin" ? path.string() : input.string()));
  }
}

std::string stored_format(const fs::path& path) {
  // As peakmark writes it, the format comes first. Another tool may have saved it anew.
  constexpr std::string_view kOwnStart = "{\n \"format\": \"";
  constexpr std::size_t kHeadBytes = 64;
  constexpr std::size_t kMostParsedBytes = 64 << 20;
  if (!has_content(path)) return "";
  std::string head(kHeadBytes, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  std::string format;
  try {
    if (head.starts_with(kOwnStart)) {
      format = head.substr(kOwnStart.size(), head.find('"', kOwnStart.size()) - kOwnStart.size());
    } else if (head.find('{') != std::string::npos) {
      format = JsonDocument(read_file(path, kMostParsedBytes)).root()["format"].text();
    }
  } catch (const std::runtime_error&) {
    return "";
  }
  return format.starts_with("peakmark-") ? format : "";
}

void check_output(std::string_view what, const fs::path& path, const InputFiles& inputs) {
  spare_inputs(what, path, inputs);
  if (!stored_format(path).empty()) {
    throw InputError(fmt::format("{} would replace the measurements in {}. Choose another file.",
                                 what, path.string()));
  }
  check_writable(path);
}

void check_page_output(const fs::path& path, const InputFiles& inputs) {
  check_output("The report", path, inputs);
  char first = '<';
  if (has_content(path)) std::ifstream(path) >> first;
  if (first == '<' || path.extension() == ".html" || path.parent_path() == "/dev") return;
  throw InputError(fmt::format(
      "The report would replace {}, which is not a page. Remove it, or choose another file.",
      path.string()));
}

void survive_closed_pipes() {
  // A handler, unlike SIG_IGN, is not inherited across exec.
  if (std::signal(SIGPIPE, [](int) {}) == SIG_IGN) std::signal(SIGPIPE, SIG_IGN);
}

}  // namespace peakmark
