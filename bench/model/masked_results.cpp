#include "model/masked_results.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "model/credentials.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

bool is_interpreter(const std::string& program) {
  constexpr auto kInterpreters = std::to_array<std::string_view>(
      {"sh", "bash", "dash", "zsh", "ksh", "python", "pypy", "node", "nodejs", "perl", "ruby",
       "php", "lua", "julia", "Rscript", "java", "tclsh"});
  const std::string name = fs::path(program).filename();
  return std::ranges::count(kInterpreters, name.substr(0, name.find_first_of("0123456789."))) != 0;
}

/// After -c, -e, -s or -, the code is in the line or the input, and the rest is its arguments.
bool ends_search_for_script(std::string_view flag) {
  return flag == "-" || flag == "-s" || flag == "-p" || flag == "--eval" ||
         (!flag.starts_with("--") && flag.ends_with('c'));
}

bool is_like_a_file(std::string_view word) {
  return word.find_first_of(" \t\n=:@;'\"(") == std::string_view::npos;
}

bool has_script_extension(const std::string& word) {
  constexpr auto kExtensions = std::to_array<std::string_view>(
      {".sh", ".py", ".js", ".mjs", ".ts", ".pl", ".rb", ".php", ".lua", ".jl", ".R", ".tcl"});
  return word.starts_with("./") ||
         std::ranges::count(kExtensions, fs::path(word).extension().native()) != 0;
}

}  // namespace

std::vector<std::string> program_and_script(const std::vector<std::string>& command) {
  if (command.empty()) return {};
  // A program that sets its own title puts all of it in the first word.
  const bool is_path = command[0].starts_with('/') || command[0].starts_with('.');
  const std::string program = command[0].substr(0, command[0].find(is_path ? " -" : " "));
  if (!is_interpreter(program)) return {program};
  for (std::size_t i = 1; i < command.size(); ++i) {
    const std::string& word = command[i];
    const std::string& before = command[i - 1];
    if (word.starts_with('-') && ends_search_for_script(word)) break;
    if (word.starts_with('-') || !is_like_a_file(word)) continue;
    if (before == "-m" || before == "-jar") return {program, before, word};
    if (i == 1 || has_script_extension(word)) return {program, word};
  }
  return {program};
}

void mask_secrets(const Secrets& identity, const Variables& variables, CaseResult& result) {
  Secrets secrets = identity;
  secrets.find_in(result.command);
  secrets.find_in(result.setup);
  secrets.find_in(variables, result.params);
  for (const Process& process : result.profile.processes) secrets.find_in(process.command);

  identity.mask_identity(result.name, result.params);
  for (Parameter& parameter : result.defaults) {
    Secrets own;
    own.find_in({"--" + parameter.name + "=" + parameter.value});
    parameter.value = own.masked_identity(parameter.value);
  }
  identity.mask_rules(result.expectations);
  for (Process& process : result.profile.processes) {
    const bool is_the_command =
        &process == result.profile.processes.data() && process.command == result.command;
    process.command =
        secrets.masked(is_the_command ? process.command : program_and_script(process.command));
  }
  for (std::vector<std::string>* words : {&result.command, &result.setup, &result.run_arguments}) {
    *words = secrets.masked(*words);
  }
  for (std::string* text : {&result.reason, &result.output_tail}) *text = secrets.masked(*text);
  for (Frame& frame : result.profile.stacks.frames) {
    if (!frame.source.empty()) frame.source = secrets.masked(with_literals_masked(frame.source));
  }
  for (FootprintHolder& holder : result.profile.holders) {
    if (!holder.name.empty()) holder.name = secrets.masked(holder.name);
  }
  if (result.out_of_memory)
    result.out_of_memory->program = secrets.masked(result.out_of_memory->program);
  for (std::string& warning : result.warnings) warning = secrets.masked(warning);
}

void mask_secrets(std::vector<CaseResult>& cases) {
  IdentitySecrets identities;
  for (CaseResult& result : cases) {
    mask_secrets(identities.next(result.name, result.params, result.allocator.name, result.command),
                 {}, result);
  }
}

}  // namespace peakmark
