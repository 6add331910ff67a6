// The only file that sees CLI11, which is slow to compile.

#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <peakmark/size.hpp>

#include "cli/command.hpp"
#include "cli/completion.hpp"
#include "cli/help.hpp"
#include "suite/complaints.hpp"

namespace peakmark {
namespace {

using Commands = std::vector<Command>;

/// In the order of --help.
Commands all_commands() {
  const std::initializer_list<Commands> groups = {
      under("Measure a job",
            Commands{profile_command(), run_command(), predict_command(), recover_command()}),
      under("Work with results", Commands{show_command(), report_command(), compare_command(),
                                          export_command(), import_command(), merge_command()}),
      under("Follow a project over time",
            Commands{nightly_command(), history_command(), bisect_command()}),
      under("Look at suites and scenarios without running them",
            Commands{list_command(), plan_command()}),
      under("Set up", Commands{doctor_command(), check_gpu_command(), completion_command()}),
      {slurm_task_command(), host_command()}};
  Commands all;
  for (const Commands& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

CLI::Option* add_flag(CLI::App& app, const Flag& flag) {
  const auto take = [&flag](const std::string& text) {
    at_place(flag.names(), [&] { flag.destination.take(text); });
  };
  if (!flag.is_argument() && !flag.takes_value()) {
    return app.add_flag_callback(
        flag.names(), [=] { take("on"); }, flag.help);
  }
  const auto take_all = [=](const Words& texts) { std::ranges::for_each(texts, take); };
  CLI::Option* const option =
      flag.destination.is_repeatable
          ? app.add_option_function<Words>(flag.names(), take_all, flag.help)
                ->allow_extra_args(flag.is_argument())
          : app.add_option_function<std::string>(flag.names(), take, flag.help);
  return option->type_name(flag.is_argument() ? "" : flag.value_name());
}

void add_command(CLI::App& app, const Command& command) {
  CLI::App& subcommand = *app.add_subcommand(command.name);
  for (const Flag& flag : command.flags) {
    CLI::Option* const option = add_flag(subcommand, flag)->required(flag.rules.is_required);
    if (flag.rules.needs != nullptr) option->needs(flag.rules.needs);
    for (const std::string& other : flag.rules.excludes) option->excludes(other);
  }
}

/// Keeps the command to measure from CLI11, which would reinterpret its words.
void split_off_measured(const Command& command, Words& arguments) {
  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes == arguments.end() || command.measured == nullptr) return;
  if (dashes + 1 == arguments.end()) reject("", "Name a command after the --.");
  command.measured->assign(dashes + 1, arguments.end());
  arguments.erase(dashes, arguments.end());
}

/// CLI11 only says that an argument "was not expected".
std::string explain_extra(const CLI::App& app, const std::string& argument, bool takes_command) {
  // In `run ls -l`, the short flag is most likely the command's own.
  if (!argument.starts_with(takes_command ? "--" : "-")) {
    return "Unexpected argument '" + argument + "'." +
           (takes_command ? " Put -- before a command to measure." : "");
  }
  Words flags;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }
  return unknown_name("flag", argument.substr(0, argument.find('=')), flags);
}

int run_one(CLI::App& app, const Command& command, Words arguments) {
  add_command(app, command);
  split_off_measured(command, arguments);
  std::reverse(arguments.begin(), arguments.end());
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    std::cout << help_of(command);
    return kExitFine;
  } catch (const CLI::ParseError& error) {
    const Words extras = app.remaining(true);
    std::string message = extras.empty() ? error.what()
                                         : explain_extra(*app.get_subcommand(command.name),
                                                         extras[0], command.measured != nullptr);
    if (!message.ends_with('.')) message += '.';
    reject("", message + " See: peakmark " + command.name + " --help");
  }
  return command.run();
}

}  // namespace

int run_command_line(const Words& arguments) {
  Commands commands = all_commands();
  commands.push_back(under("Set up", Commands{help_command(commands)})[0]);
  const std::string first = arguments.empty() ? "" : arguments[0];
  CLI::App app;
  app.set_version_flag("--version", "peakmark " PEAKMARK_VERSION);
  if (const auto command = std::ranges::find(commands, first, &Command::name);
      command != commands.end()) {
    return run_one(app, *command, arguments);
  }

  if (arguments.empty()) {
    std::cerr << main_help(commands);
    return kExitBadInput;
  }
  if (first == "-h" || first == "--help") {
    std::cout << main_help(commands);
  } else if (first == "--version") {
    std::cout << app.version() << '\n';
  } else if (first == "parse-size" && arguments.size() == 2) {  // For the Python package.
    std::cout << parse_size(arguments[1]) << '\n';
  } else if (first == "complete-line" && arguments.size() == 3) {
    print_completions(commands, arguments[1], arguments[2]);
  } else {
    reject("", first.starts_with('-') ? explain_extra(app, first, false)
                                      : unknown_name("command", first, shown_names(commands)));
  }
  return kExitFine;
}

}  // namespace peakmark
