#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/program_search.hpp"
#include "doctor/findings.hpp"
#include "symbols/debug_files.hpp"
#include "symbols/program_traits.hpp"

namespace peakmark::doctor {
namespace {

namespace fs = std::filesystem;

Finding check_heap(const ProgramTraits& traits) {
  const auto unmeasured = [](const std::string& cause, const char* remedy) {
    return Finding{"heap", State::missing,
                   cause + ", so only the footprint, RSS and time are measured", remedy};
  };
  if (traits.is_foreign) {
    return unmeasured("It is for another kind of machine", "Build it for this one.");
  }
  if (traits.has_other_libc) {
    return unmeasured("It is linked with musl, or with a glibc that is too old for the probe",
                      "Build it with this machine's glibc.");
  }
  if (traits.is_go || (traits.has_own_malloc && traits.own_allocator.empty())) {
    return unmeasured(
        fmt::format("It has {} linked in", traits.is_go ? "the Go runtime" : "its own malloc"),
        "If it can be built with the system's malloc, do so, and use --allocator.");
  }
  if (traits.is_stripped && !traits.own_allocator.empty()) {
    return unmeasured(fmt::format("It has {} linked in, and is stripped", traits.own_allocator),
                      "Do not strip it.");
  }
  if (traits.is_static) return unmeasured("It is statically linked", "Link it without -static.");
  if (traits.is_set_id) return unmeasured("It is setuid or setgid", "Measure a plain copy.");
  return {"heap", State::found, "the probe can be loaded into it"};
}

Finding check_names(const char* name, bool has_own, const ElfFile* separate, const char* without,
                    const char* remedy) {
  if (has_own) return {name, State::found, "in the file itself"};
  if (separate != nullptr) return {name, State::found, "in " + separate->path().string()};
  return {name, State::missing, without, remedy};
}

/// As in python, python3.13t or pypy3. A version manager's stand-in is a script of that name.
bool is_python(const fs::path& path) {
  const std::string name = path.filename();
  const std::string letters = name.substr(0, name.find_first_of("0123456789"));
  return (letters == "python" || letters == "pypy") && name.find('-') == std::string::npos &&
         execution_error(path) == 0;
}

}  // namespace

Topic examine_program(const std::string& program) {
  const fs::path path = program_file(program).value_or(program);
  if (is_python(path)) return {"program", program, {check_python_lines(absolute(path))}};
  const std::unique_ptr<ElfFile> file = ElfFile::open(path);
  const std::optional<ProgramTraits> traits = inspect_program(path);
  if (!file || !traits) {
    std::error_code ignored;
    throw InputError(
        fs::is_regular_file(path, ignored)
            ? fmt::format("{} is unreadable, or not ELF. For a script, name its interpreter.",
                          path.string())
            : fmt::format("There is no program '{}', here or in PATH.", program));
  }
  std::unique_ptr<ElfFile> separate = find_by_build_id(file->build_id());
  if (!separate) separate = find_by_debug_link(*file);
  const bool has_separate_lines = separate && separate->debug_section("info") != nullptr;
  const bool has_symbols = file->section(".symtab") != nullptr || file->open_mini_debug_file();
  const Findings findings = {
      check_heap(*traits),
      check_names("function names", has_symbols, separate.get(),
                  "It is stripped, so only exported functions are named",
                  "Do not strip it, or install its -dbg or -dbgsym package."),
      check_names("source lines", file->debug_section("info") != nullptr,
                  has_separate_lines ? separate.get() : nullptr, "It has no debug information",
                  "Build it with -g or -g1, or with `debug = true` in Cargo's profile."),
  };
  return {"program", program, findings};
}

}  // namespace peakmark::doctor
