// pprof's profile.proto, in which a sample is a site. Ids count from 1, and strings from 0.

#include <fmt/core.h>

#include <protozero/pbf_writer.hpp>
#include <utility>

#include "formats/calls.hpp"
#include "formats/format_table.hpp"
#include "formats/frame_name.hpp"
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
enum {
  id = 1,
  memory_limit = 3,
  filename = 5,
  has_functions = 7,
  has_files,
  has_lines,
  has_inlines
};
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
constexpr std::array<std::pair<const char*, const char*>, names_of(Measure()).size()> kSampleTypes =
    {{{"inuse_space", "bytes"},
      {"leaked_space", "bytes"},
      {"alloc_objects", "count"},
      {"alloc_space", "bytes"}}};

class ProfileWriter {
 public:
  ProfileWriter(const Selection& selection, const TextSink& sink)
      : selection_(selection), sink_(sink), calls_(selection.only_case().profile.stacks) {
    strings_.number_of("");
  }

  /// Each step meets what the later ones define.
  void write() {
    write_header();
    number_program_first();
    for (const Site* site : selection_.sites) write_sample(*site);
    for (std::size_t call = 0; call < calls_.all().size(); ++call) write_location(call);
    for (std::size_t module = 0; module < modules_.size(); ++module) write_mapping(module);
    for (std::size_t index = 0; index < functions_.size(); ++index) write_function(index);
    for (std::size_t index = 0; index < strings_.size(); ++index) {
      write_fields([&](Message& top) { top.add_string(profile::string, strings_[index]); });
    }
  }

 private:
  /// Fields of the outermost message may come in any order, so each can be written at once.
  template <typename Fill>
  void write_fields(const Fill& fill) {
    std::string bytes;
    Message top(bytes);
    fill(top);
    sink_(bytes);
  }

  template <typename Fill>
  void write_message(protozero::pbf_tag_type field, const Fill& fill) {
    write_fields([&](Message& top) {
      Message message(top, field);
      fill(message);
    });
  }

  std::uint64_t string(std::string_view text) { return strings_.number_of(valid_utf8(text)); }

  void write_header() {
    for (const auto& names : kSampleTypes) {
      write_message(profile::sample_type, [&](Message& message) {
        message.add_uint64(value_type::type, string(names.first));
        message.add_uint64(value_type::unit, string(names.second));
      });
    }
    const char* const shown = kSampleTypes.at(static_cast<std::size_t>(selection_.measure)).first;
    const std::string comment =
        fmt::format("{}: {} memory; inuse_space is what was held at the peak",
                    on_one_line(case_label(selection_.only_case())), name_of(selection_.memory));
    write_fields([&](Message& top) {
      top.add_uint64(profile::default_type, string(shown));
      top.add_uint64(profile::comment, string(comment));
    });
  }

  /// pprof names a profile after its first mapping.
  void number_program_first() {
    const std::vector<std::string>& command = selection_.process->command;
    if (command.empty()) return;
    const std::string ending = "/" + command[0].substr(command[0].rfind('/') + 1);
    for (const Frame& frame : selection_.only_case().profile.stacks.frames) {
      if (!frame.module.ends_with(ending)) continue;
      modules_.number_of(string(frame.module));
      return;
    }
  }

  void write_sample(const Site& site) {
    std::vector<std::uint64_t> locations;
    StackId stack = site.stack;
    do {
      const Calls::Step step = calls_.innermost(stack);
      locations.push_back(step.call + 1);
      stack = step.caller;
    } while (stack != kNoStack);
    std::array<std::int64_t, kSampleTypes.size()> values{};
    for (std::size_t index = 0; index < values.size(); ++index) {
      values[index] = figure_of(site, static_cast<Measure>(index));
    }
    write_message(profile::sample, [&](Message& message) {
      message.add_packed_uint64(sample::location_id, locations.begin(), locations.end());
      message.add_packed_int64(sample::value, values.begin(), values.end());
    });
  }

  void write_location(std::size_t call) {
    const Calls::Frames& frames = calls_.all()[call];
    write_message(profile::location, [&](Message& message) {
      message.add_uint64(location::id, call + 1);
      if (const std::string& module = frames.back()->module; !module.empty()) {
        message.add_uint64(location::mapping_id, modules_.number_of(string(module)) + 1);
      }
      message.add_uint64(location::address, frames.back()->offset);
      for (const Frame* frame : frames) {
        const std::pair key{string(frame_name(*frame)), string(frame->file)};
        Message entry(message, location::line);
        entry.add_uint64(line::function_id, functions_.number_of(key) + 1);
        entry.add_int64(line::number, frame->line);
      }
    });
  }

  void write_mapping(std::size_t module) {
    write_message(profile::mapping, [&](Message& message) {
      message.add_uint64(mapping::id, module + 1);
      // Addresses are offsets in the file, so every module starts at 0.
      message.add_uint64(mapping::memory_limit, std::uint64_t{1} << 62);
      message.add_uint64(mapping::filename, modules_[module]);
      // Or pprof would name the addresses again, from whatever now lies at that path.
      for (const auto flag :
           {mapping::has_functions, mapping::has_files, mapping::has_lines, mapping::has_inlines}) {
        message.add_bool(flag, true);
      }
    });
  }

  void write_function(std::size_t index) {
    write_message(profile::function, [&](Message& message) {
      message.add_uint64(function::id, index + 1);
      message.add_uint64(function::name, functions_[index].first);
      message.add_uint64(function::filename, functions_[index].second);
    });
  }

  const Selection& selection_;
  const TextSink& sink_;
  Calls calls_;
  Numbering<std::string> strings_;
  Numbering<std::uint64_t> modules_;
  Numbering<std::pair<std::uint64_t, std::uint64_t>> functions_;  ///< A name and a file.
};

}  // namespace

void write_pprof(const Selection& selection, const TextSink& sink) {
  ProfileWriter(selection, sink).write();
}

}  // namespace peakmark
