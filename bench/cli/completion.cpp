#include "cli/completion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/installation.hpp"
#include "cli/help.hpp"
#include "model/files.hpp"
#include "suite/complaints.hpp"
#include "suite/scenarios.hpp"
#include "suite/values.hpp"

namespace peakmark {
namespace {

struct Offer {
  Words words;  ///< Each is a whole argument.
  const char* from_shell = "nothing";
};

/// The last word is the one at the cursor, and may be empty.
Words split_as_shell(const std::string& line) {
  Words words(1);
  char quote = '\0';
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    if (letter == '\\' && quote != '\'' && i + 1 < line.size()) {
      words.back() += line[++i];
    } else if (quote != '\0' ? letter == quote : letter == '"' || letter == '\'') {
      quote = quote != '\0' ? '\0' : letter;
    } else if (quote != '\0' || (letter != ' ' && letter != '\t' && letter != '\n')) {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

const Flag* find_flag(const Command& command, const std::string& name) {
  const auto flag = std::ranges::find_if(command.flags, [&](const Flag& one) {
    return one.takes_value() && std::ranges::count(split_at_commas(one.names()), name) != 0;
  });
  return flag == command.flags.end() ? nullptr : &*flag;
}

/// Completes the last item of a list with commas.
Words after_last_comma(const std::string& typed, const std::string& start, Words choices) {
  const std::size_t comma = typed.rfind(',');
  const std::string kept = comma == std::string::npos ? start : typed.substr(0, comma + 1);
  for (std::string& choice : choices) choice.insert(0, kept);
  return choices;
}

/// Only a built-in scenario is asked: pressing Tab must not run a program of the user's.
Offer parameters_of(const Words& words, const std::string& typed) {
  const Words built_in = built_in_scenarios();
  const auto target = std::ranges::find_first_of(words, built_in);
  if (target == words.end()) return {};
  Offer offer;
  for (const ScenarioParameter& parameter : describe_scenario(*target).parameters) {
    const std::string start = parameter.name + "=";
    if (!typed.starts_with(start)) {
      offer.words.push_back(start);
      continue;
    }
    if (parameter.type == "text") return {.from_shell = "files"};
    const bool is_flag = parameter.type == "flag";
    return {after_last_comma(typed, start, is_flag ? Words{"false", "true"} : parameter.choices)};
  }
  return offer;
}

Offer values_of(const Flag& flag, const Words& words, const std::string& typed) {
  const std::string value = flag.value_name();
  if (value.starts_with("NAME=")) return parameters_of(words, typed);
  if (value == "FILE" || value == "DIR" || value == "BINARY") return {.from_shell = "files"};
  return {after_last_comma(typed, "", flag.rules.choices)};
}

Offer flags_of(const Command& command) {
  Offer offer{{"-h", "--help"}};
  for (const Flag& flag : command.flags) {
    if (flag.is_argument()) continue;
    for (const std::string& name : split_at_commas(flag.names())) offer.words.push_back(name);
  }
  return offer;
}

Offer arguments_of(const Command& command, const Words& words) {
  const auto argument = std::ranges::find_if(command.flags, &Flag::is_argument);
  if (argument == command.flags.end()) return flags_of(command);
  if (!argument->rules.choices.empty()) return {argument->rules.choices};
  if (argument->usage == "PROGRAM") return {.from_shell = "commands"};
  if (argument->usage != "TARGET") return {.from_shell = "files"};

  Words targets = built_in_scenarios();
  for (const std::string& suite : built_in_suites()) targets.push_back(suite);
  const bool has_target = std::find_first_of(words.begin() + 2, words.end() - 1, targets.begin(),
                                             targets.end()) != words.end() - 1;
  return has_target ? flags_of(command) : Offer{targets, "files"};
}

Offer offer_within(const Command& command, const Words& words) {
  const std::string& typed = words.back();
  const auto last = words.end() - 1;
  if (const auto dashes = std::find(words.begin(), last, "--"); dashes != last) {
    return {.from_shell = command.measured != nullptr && dashes + 1 == last ? "commands" : "files"};
  }
  if (const Flag* const open = find_flag(command, *(last - 1)))
    return values_of(*open, words, typed);
  if (!typed.starts_with('-')) return arguments_of(command, words);

  const std::size_t equals = typed.find('=');
  if (equals == std::string::npos) return flags_of(command);
  const Flag* const flag = find_flag(command, typed.substr(0, equals));
  if (flag == nullptr) return {};
  Offer offer = values_of(*flag, words, typed.substr(equals + 1));
  for (std::string& word : offer.words) word.insert(0, typed, 0, equals + 1);
  return offer;
}

Offer offer_for(const std::vector<Command>& commands, const Words& words) {
  if (words.size() < 2) return {};
  if (words.size() == 2) {
    return {words[1].starts_with('-') ? Words{"-h", "--help", "--version"} : shown_names(commands)};
  }
  const auto command = std::ranges::find(commands, words[1], &Command::name);
  return command == commands.end() ? Offer() : offer_within(*command, words);
}

int print_script(const std::string& shell) {
  if (shell != "bash") throw InputError(unknown_name("shell", shell, {"bash"}));
  const auto script = installation_prefix() / "share/bash-completion/completions/peakmark";
  fmt::print("{}", read_file(script, std::size_t{1} << 20));
  return kExitFine;
}

}  // namespace

Command completion_command() {
  static std::string shell = "bash";
  return {.name = "completion",
          .summary = "Print the script that makes Tab work",
          .flags = {{"SHELL", &shell, "Only bash so far", {.choices = {"bash"}}}},
          .run = [] { return print_script(shell); },
          .examples = R"(Examples:
  source <(peakmark completion bash)    as a line of ~/.bashrc)"};
}

void print_completions(const std::vector<Command>& commands, const std::string& line,
                       const std::string& fragment) {
  const Words words = split_as_shell(line);
  const Offer offer = offer_for(commands, words);
  fmt::print("{}\n", offer.from_shell);
  const std::string& typed = words.back();
  // The shell breaks a word at "=", and replaces only what follows.
  const std::size_t kept = typed.ends_with(fragment) ? typed.size() - fragment.size() : 0;
  for (const std::string& word : offer.words) {
    if (word.starts_with(typed)) fmt::print("{}\n", word.substr(kept));
  }
}

}  // namespace peakmark
