#include "base/installation.hpp"
#include "base/interrupts.hpp"
#include "cli/flags.hpp"
#include "model/json_writer.hpp"
#include "present/terminal/doctor_summary.hpp"

namespace peakmark {
namespace {

struct DoctorOptions {
  std::string program;  ///< Empty to examine the machine.
  bool as_json = false;
};

void print_findings_json(const std::vector<doctor::Topic>& topics) {
  JsonWriter json(write_to_stdout);
  json.begin_object().field("peakmark_version", PEAKMARK_VERSION);
  json.field("prefix", installation_prefix().string()).key("findings").begin_array();
  for (const doctor::Topic& topic : topics) {
    for (const doctor::Finding& finding : topic.findings) {
      json.begin_object(kOneLine).field("topic", topic.key);
      json.field("name", finding.name).field("state", name_of(finding.state));
      json.field("detail", finding.detail).field("remedy", finding.remedy).end();
    }
  }
  json.end().end();
}

int examine(const DoctorOptions& options) {
  const InterruptWatch interrupts;
  const std::vector<doctor::Topic> topics =
      options.program.empty() ? doctor::examine_machine()
                              : std::vector{doctor::examine_program(options.program)};
  options.as_json ? print_findings_json(topics) : print_topics(Terminal(stdout), topics);
  return std::ranges::any_of(topics, &doctor::Topic::is_broken) ? kExitFailed : kExitFine;
}

}  // namespace

Command doctor_command() {
  static DoctorOptions options;
  const Flags flags = {{"PROGRAM", &options.program, "Examine this program instead"},
                       json_flag(options.as_json)};
  return {
      .name = "doctor",
      .summary = "Say what works on this machine, and how to get the rest",
      .flags = flags,
      .run = [] { return examine(options); },
      .examples = R"(Examples:
  peakmark doctor                     the memory limit, Python, debug symbols, GPUs and more
  peakmark doctor ./job               can its heap be measured, and will its stacks have lines?
  peakmark doctor .venv/bin/python    will the scripts that it runs have their lines?)",
      .notes = R"(Exit code: 1 if peakmark cannot measure here. A missing optional part gives 0.)"};
}

}  // namespace peakmark
