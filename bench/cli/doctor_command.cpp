#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/installation.hpp"
#include "base/interrupts.hpp"
#include "cli/flags.hpp"
#include "doctor/findings.hpp"
#include "model/json_writer.hpp"
#include "present/terminal/terminal.hpp"

namespace peakmark {
namespace {

struct DoctorOptions {
  std::string program;  ///< Empty to examine the machine.
  bool as_json = false;
};

using doctor::Finding;
using doctor::Findings;
using doctor::State;

struct Topic {
  const char* key;
  std::string title;
  Findings findings;
};

bool has_broken(const Topic& topic) {
  return std::ranges::count(topic.findings, State::broken, &Finding::state) != 0;
}

std::vector<Topic> examine_machine() {
  const Topic installation{"installation",
                           "peakmark " PEAKMARK_VERSION " in " + installation_prefix().string(),
                           doctor::check_installation()};
  // The other trials would fail for the same cause, and advise the wrong remedies.
  if (has_broken(installation)) return {installation};

  const doctor::PythonFindings python = doctor::check_pythons();
  Findings libraries = doctor::check_native_libraries();
  libraries.insert(libraries.end(), python.libraries.begin(), python.libraries.end());
  return {
      installation,
      {"allocators", "Allocators", doctor::check_allocators()},
      {"devices", "Devices", doctor::check_devices()},
      {"debug_information", "Debug information", doctor::check_debug_information()},
      {"python", "Python", python.uses},
      {"libraries", "Optional libraries, for scenarios", libraries},
      {"tools", "Other programs", doctor::check_tools()},
  };
}

const char* name_of(State state) {
  constexpr std::array kNames = {"found", "missing", "broken"};
  return kNames.at(static_cast<std::size_t>(state));
}

void print_json(const std::vector<Topic>& topics) {
  JsonWriter json(write_to_stdout);
  json.begin_object().field("peakmark_version", PEAKMARK_VERSION);
  json.field("prefix", installation_prefix().string()).key("findings").begin_array();
  for (const Topic& topic : topics) {
    for (const Finding& finding : topic.findings) {
      json.begin_object(kOneLine).field("topic", topic.key);
      json.field("name", finding.name).field("state", name_of(finding.state));
      json.field("detail", finding.detail).field("remedy", finding.remedy).end();
    }
  }
  json.end().end();
}

void print_topic(const Terminal& out, const Topic& topic) {
  constexpr std::array kStyles = {Style::plain, Style::warning, Style::fault};
  constexpr std::size_t kStateWidth = 11;
  constexpr std::size_t kNameWidth = 17;
  const std::string indent(kStateWidth + kNameWidth, ' ');
  out.line(topic.title, Style::bold);
  for (const Finding& finding : topic.findings) {
    out.write(fmt::format("  {:{}}", name_of(finding.state), kStateWidth - 2),
              kStyles.at(static_cast<std::size_t>(finding.state)));
    out.line(fmt::format("{:{}}{}", finding.name, kNameWidth, finding.detail));
    out.lines(indent, finding.remedy);
  }
}

int examine(const DoctorOptions& options) {
  const InterruptWatch interrupts;
  const std::vector<Topic> topics =
      options.program.empty() ? examine_machine()
                              : std::vector<Topic>{{"program", options.program,
                                                    doctor::check_program(options.program)}};
  if (options.as_json) {
    print_json(topics);
  } else {
    const Terminal out(stdout);
    for (const Topic& topic : topics) {
      if (&topic != &topics.front()) out.line();
      print_topic(out, topic);
    }
  }
  return std::ranges::any_of(topics, has_broken) ? kExitFailed : kExitFine;
}

}  // namespace

Command doctor_command() {
  static DoctorOptions options;
  const Flags flags = {{"PROGRAM", &options.program, "Examine this program instead"},
                       json_flag(options.as_json)};
  return {.name = "doctor",
          .summary = "Say what works on this machine, and how to get the rest",
          .flags = flags,
          .run = [] { return examine(options); },
          .examples = R"(Examples:
  peakmark doctor          allocators, devices, debug information and optional libraries
  peakmark doctor ./job    can its heap be measured, and will its stacks have names and lines?

Exit code: 1 if peakmark cannot measure here. A missing optional part gives 0.)"};
}

}  // namespace peakmark
