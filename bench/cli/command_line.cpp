#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <peakmark/size.hpp>

#include "cli/commands.hpp"
#include "cli/completion.hpp"
#include "cli/examples.hpp"
#include "cli/subcommands.hpp"
#include "suite/complaints.hpp"

namespace peakmark {
namespace {

/// Keeps the command from CLI11, which would reinterpret its words.
void split_off_command(const Invocation& invocation, std::vector<std::string>& arguments) {
  const auto dashes = std::ranges::find(arguments, "--");
  const auto taker = invocation.commands.find(arguments[0]);
  if (dashes == arguments.end() || taker == invocation.commands.end()) return;
  if (dashes + 1 == arguments.end()) reject("", "Name a command after the --.");
  taker->second->assign(dashes + 1, arguments.end());
  arguments.erase(dashes, arguments.end());
}

CommandShape shape_of(const CLI::App& command, const Invocation& invocation) {
  CommandShape shape{.name = &command == &invocation.app ? "" : command.get_name(),
                     .takes_command = invocation.commands.contains(command.get_name())};
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_group().empty()) continue;
    FlagShape flag{.takes_value = option->get_items_expected_max() > 0,
                   .type_name = option->get_type_name(),
                   .help = option->get_description()};
    for (const std::string& name : option->get_snames()) flag.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) flag.names.push_back("--" + name);
    if (flag.names.empty()) flag.names.push_back(option->get_name());
    shape.flags.push_back(std::move(flag));
  }
  return shape;
}

/// What the completion script and the Python package ask. CLI11 would reinterpret their words.
bool answer_internal_question(const Invocation& invocation, const std::vector<std::string>& words) {
  if (words[0] == "parse-size" && words.size() == 2) {
    std::cout << parse_size(words[1]) << '\n';
    return true;
  }
  if (words[0] != "complete-line" || words.size() != 3) return false;
  std::vector<CommandShape> shapes = {shape_of(invocation.app, invocation)};
  for (const CLI::App* command : invocation.app.get_subcommands({})) {
    if (!command->get_group().empty()) shapes.push_back(shape_of(*command, invocation));
  }
  print_completions(shapes, words[1], words[2]);
  return true;
}

/// CLI11 only says that an argument "was not expected".
std::string explain_extra(const CLI::App& command, const std::string& argument,
                          bool takes_command) {
  // In `run ls -l`, the short flag is most likely the command's own.
  if (!argument.starts_with(takes_command ? "--" : "-")) {
    return "Unexpected argument '" + argument + "'." +
           (takes_command ? " Put -- before a command to measure." : "");
  }
  std::vector<std::string> flags;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }
  return unknown_name("flag", argument.substr(0, argument.find('=')), flags);
}

[[noreturn]] void reject_usage(const Invocation& invocation, const CLI::ParseError& error) {
  const CLI::App& app = invocation.app;
  if (app.get_subcommands().empty()) {
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands({})) {
      if (!command->get_group().empty()) names.push_back(command->get_name());
    }
    const std::string typed = app.remaining().empty() ? "" : app.remaining()[0];
    reject("", typed.starts_with('-') ? explain_extra(app, typed, false)
                                      : unknown_name("command", typed, names));
  }
  const CLI::App& command = *app.get_subcommands()[0];
  const bool takes_command = invocation.commands.contains(command.get_name());
  const std::vector<std::string> extras = app.remaining(true);
  std::string message =
      extras.empty() ? error.what() : explain_extra(command, extras[0], takes_command);
  if (!message.ends_with('.')) message += '.';
  reject("", message + " See: peakmark " + command.get_name() + " --help");
}

}  // namespace

int run_command_line(std::vector<std::string> arguments) {
  Invocation invocation;
  CLI::App& app = invocation.app;
  app.set_version_flag("--version", "peakmark " PEAKMARK_VERSION);
  app.require_subcommand(1);
  add_subcommands(invocation, arguments.empty() ? "" : arguments[0]);
  // After the subcommands, which would inherit it.
  app.footer(kMainExamples);

  if (arguments.empty()) {
    std::cerr << app.help();
    return kExitBadInput;
  }
  if (answer_internal_question(invocation, arguments)) return kExitFine;
  split_off_command(invocation, arguments);
  std::reverse(arguments.begin(), arguments.end());
  try {
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    reject_usage(invocation, error);
  }
  return invocation.exit_code;
}

}  // namespace peakmark
