#include "cli/completion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "base/errors.hpp"
#include "base/installation.hpp"
#include "cli/commands.hpp"
#include "model/files.hpp"
#include "suite/complaints.hpp"
#include "suite/scenarios.hpp"

namespace peakmark {
namespace {

using Words = std::vector<std::string>;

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

const FlagShape* find_flag(const CommandShape& command, const std::string& name) {
  const auto flag = std::ranges::find_if(command.flags, [&](const FlagShape& shape) {
    return std::ranges::count(shape.names, name) != 0;
  });
  return flag == command.flags.end() ? nullptr : &*flag;
}

/// The words of a help text that is only a list, as in "glibc (the default), jemalloc or mimalloc".
Words choices_in(std::string help) {
  const auto replace = [&help](std::string_view old_text, std::string_view new_text) {
    const std::size_t at = help.find(old_text);
    if (at != std::string::npos) help.replace(at, old_text.size(), new_text);
  };
  replace(" (the default)", "");
  replace(" or ", ", ");
  Words choices;
  std::istringstream items(help);
  for (std::string item; std::getline(items >> std::ws, item, ',');) {
    if (item.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != item.npos) return {};
    choices.push_back(item);
  }
  return choices;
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

Offer values_of(const FlagShape& flag, const Words& words, const std::string& typed) {
  if (flag.type_name.starts_with("NAME=")) return parameters_of(words, typed);
  for (const std::string_view path : {"FILE", "DIR", "BINARY"}) {
    if (flag.type_name.starts_with(path)) return {.from_shell = "files"};
  }
  return {after_last_comma(typed, "", choices_in(flag.help))};
}

Offer flags_of(const CommandShape& command) {
  Offer offer;
  for (const FlagShape& flag : command.flags) {
    for (const std::string& name : flag.names) {
      if (name.starts_with('-')) offer.words.push_back(name);
    }
  }
  return offer;
}

Offer arguments_of(const CommandShape& command, const Words& words) {
  const auto positional = std::ranges::find_if(
      command.flags, [](const FlagShape& flag) { return !flag.names.at(0).starts_with('-'); });
  if (positional == command.flags.end()) return flags_of(command);
  if (Words choices = choices_in(positional->help); !choices.empty()) return {choices};
  if (positional->names[0] == "PROGRAM") return {.from_shell = "commands"};
  if (positional->names[0] != "TARGET") return {.from_shell = "files"};

  Words targets = built_in_scenarios();
  for (const std::string& suite : built_in_suites()) targets.push_back(suite);
  const bool has_target = std::find_first_of(words.begin() + 2, words.end() - 1, targets.begin(),
                                             targets.end()) != words.end() - 1;
  return has_target ? flags_of(command) : Offer{targets, "files"};
}

Offer offer_within(const CommandShape& command, const Words& words) {
  const std::string& typed = words.back();
  const auto last = words.end() - 1;
  if (const auto dashes = std::find(words.begin(), last, "--"); dashes != last) {
    return {.from_shell = command.takes_command && dashes + 1 == last ? "commands" : "files"};
  }
  const std::string& before = *(last - 1);
  const FlagShape* const open = before.starts_with('-') ? find_flag(command, before) : nullptr;
  if (open != nullptr && open->takes_value) return values_of(*open, words, typed);
  if (!typed.starts_with('-')) return arguments_of(command, words);

  const std::size_t equals = typed.find('=');
  if (equals == std::string::npos) return flags_of(command);
  const FlagShape* const flag = find_flag(command, typed.substr(0, equals));
  if (flag == nullptr) return {};
  Offer offer = values_of(*flag, words, typed.substr(equals + 1));
  for (std::string& word : offer.words) word.insert(0, typed, 0, equals + 1);
  return offer;
}

Offer offer_for(const std::vector<CommandShape>& commands, const Words& words) {
  if (words.size() < 2) return {};
  const bool is_first = words.size() == 2;
  if (is_first && !words[1].starts_with('-')) {
    Offer offer;
    for (const CommandShape& command : commands) {
      if (!command.name.empty()) offer.words.push_back(command.name);
    }
    return offer;
  }
  const auto command = std::ranges::find(commands, is_first ? "" : words[1], &CommandShape::name);
  return command == commands.end() ? Offer() : offer_within(*command, words);
}

}  // namespace

int completion_command(const CompletionOptions& options) {
  if (options.shell != "bash") throw InputError(unknown_name("shell", options.shell, {"bash"}));
  const auto script = installation_prefix() / "share/bash-completion/completions/peakmark";
  fmt::print("{}", read_file(script, std::size_t{1} << 20));
  return kExitFine;
}

void print_completions(const std::vector<CommandShape>& commands, const std::string& line,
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
