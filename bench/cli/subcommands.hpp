#pragma once

// CLI11 is slow to compile, so only subcommands.cpp and command_line.cpp include this.

#include <CLI/CLI.hpp>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/commands.hpp"

namespace peakmark {

/// What all commands share.
struct Invocation {
  CLI::App app{"Measure, explain and compare the memory that programs use.", "peakmark"};
  /// For each subcommand that takes a command after "--", where that goes.
  std::map<std::string, std::vector<std::string>*> commands;
  int exit_code = kExitFine;

  /// Adds a subcommand that calls `command` with the options that are returned.
  template <typename Options>
  std::pair<CLI::App*, Options*> add(const char* name, const char* help,
                                     int (*command)(const Options&)) {
    const auto options = std::make_shared<Options>();
    CLI::App* const subcommand = app.add_subcommand(name, help);
    subcommand->callback([this, options, command] { exit_code = command(*options); });
    return {subcommand, options.get()};
  }

  void take_command(const CLI::App& subcommand, std::vector<std::string>& command) {
    commands[subcommand.get_name()] = &command;
  }
};

/// Declares the commands with their flags, in the order of --help. It may leave out those that a
/// line which starts with `first_word` cannot need.
void add_subcommands(Invocation& invocation, std::string_view first_word);

}  // namespace peakmark
