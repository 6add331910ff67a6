// pprof's profile.proto, in which a sample is a site. Ids count from 1, and strings from 0.

#include <fmt/format.h>

#include <protozero/pbf_writer.hpp>
#include <utility>

#include "formats/format_table.hpp"
#include "formats/frames.hpp"
#include "model/names.hpp"
#include "model/utf8.hpp"

namespace peakmark {
namespace {

using Message = protozero::pbf_writer;

// The numbers of each message's fields.
namespace profile {
enum { sample_type = 1, sample, mapping, location, function, string, comment = 13, default_type };
}
namespace value_type {
enum { type = 1, unit };
}
namespace sample {
enum { location_id = 1, value };
}
namespace mapping {
enum { id = 1, limit = 3, filename = 5, has_functions = 7, has_files, has_lines, has_inlines };
}
namespace location {
enum { id = 1, mapping_id, address, line };
}
namespace line {
enum { function_id = 1, number };
}
namespace function {
enum { id = 1, name, filename = 4 };
}

/// In the order of Measure. pprof has flags for all these names but `leaked_space`.
constexpr std::array kSampleTypes = {"inuse_space", "leaked_space", "alloc_objects", "alloc_space"};

/// What the messages refer to by number.
struct PprofTables {
  Numbering<std::string> strings;
  Numbering<std::uint64_t> modules;
  Numbering<std::pair<std::uint64_t, std::uint64_t>> functions;  ///< A name and a file.

  std::uint64_t string(std::string_view text) { return strings.number_of(valid_utf8(text)); }
};

void fill_sample(Message message, const Site& site, Calls& calls) {
  protozero::packed_field_uint64 locations(message, sample::location_id);
  StackId stack = site.stack;
  do {
    const Calls::Step step = calls.innermost(stack);
    locations.add_element(step.call + 1);
    stack = step.caller;
  } while (stack != kNoStack);
  locations.commit();
  protozero::packed_field_int64 values(message, sample::value);
  for (const Measure measure : kMeasures) values.add_element(amount_of(site, measure));
}

void fill_location(Message message, std::size_t id, const Calls::Frames& frames,
                   PprofTables& tables) {
  message.add_uint64(location::id, id);
  if (const std::string& module = frames.back()->module; !module.empty()) {
    message.add_uint64(location::mapping_id, tables.modules.number_of(tables.string(module)) + 1);
  }
  message.add_uint64(location::address, frames.back()->offset);
  for (const Frame* frame : frames) {
    const std::pair key{tables.string(frame_name(*frame)), tables.string(frame->file)};
    Message entry(message, location::line);
    entry.add_uint64(line::function_id, tables.functions.number_of(key) + 1);
    entry.add_int64(line::number, frame->line);
  }
}

void write_tables(Message& top, const PprofTables& tables) {
  for (std::size_t id = 1; id <= tables.modules.size(); ++id) {
    Message message(top, profile::mapping);
    message.add_uint64(mapping::id, id);
    // Addresses are offsets in the file, so every module starts at 0.
    message.add_uint64(mapping::limit, std::uint64_t{1} << 62);
    message.add_uint64(mapping::filename, tables.modules[id - 1]);
    // Or pprof would name the addresses again, from whatever now lies at that path.
    for (unsigned flag = mapping::has_functions; flag <= mapping::has_inlines; ++flag) {
      message.add_bool(flag, true);
    }
  }
  for (std::size_t id = 1; id <= tables.functions.size(); ++id) {
    Message message(top, profile::function);
    message.add_uint64(function::id, id);
    message.add_uint64(function::name, tables.functions[id - 1].first);
    message.add_uint64(function::filename, tables.functions[id - 1].second);
  }
  for (const std::string& text : tables.strings) top.add_string(profile::string, text);
}

}  // namespace

void write_pprof(const Selection& selection, const TextSink& sink) {
  std::string bytes;
  Message top(bytes);
  PprofTables tables;
  tables.string("");
  for (const Measure measure : kMeasures) {
    const std::uint64_t name = tables.string(kSampleTypes.at(static_cast<std::size_t>(measure)));
    if (measure == selection.measure) top.add_uint64(profile::default_type, name);
    Message type(top, profile::sample_type);
    type.add_uint64(value_type::type, name);
    type.add_uint64(value_type::unit,
                    tables.string(measure == Measure::allocations ? "count" : "bytes"));
  }
  const std::string comment =
      fmt::format("{}: {} memory; inuse_space is what was held at the peak",
                  printable(case_label(selection.only_case())), name_of(selection.memory));
  top.add_uint64(profile::comment, tables.string(comment));

  // pprof names a profile after its first mapping.
  const std::string program = selection.command().empty() ? "" : selection.command()[0];
  const std::string ending = "/" + program.substr(program.rfind('/') + 1);
  for (const Frame& frame : selection.stacks.frames) {
    if (frame.module.ends_with(ending)) tables.modules.number_of(tables.string(frame.module));
  }

  Calls calls(selection.stacks);
  for (const Site& site : selection.sites) fill_sample({top, profile::sample}, site, calls);
  for (std::size_t id = 1; id <= calls.all.size(); ++id) {
    fill_location({top, profile::location}, id, calls.all[id - 1], tables);
  }
  write_tables(top, tables);
  sink(bytes);
}

}  // namespace peakmark
