#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/program_search.hpp"
#include "doctor/findings.hpp"
#include "doctor/trial.hpp"
#include "symbols/debug_files.hpp"
#include "symbols/program_traits.hpp"

namespace peakmark::doctor {
namespace {

namespace fs = std::filesystem;

Finding check_stacks() {
  const TrialResult trial = run_trial({"heap"}, ProbeMode::stacks);
  const std::vector<Frame>& frames = trial.measurement.profile.stacks.frames;
  // A packager may strip the trial program, but libc always exports names.
  if (std::ranges::any_of(frames, [](const Frame& frame) { return !frame.function.empty(); })) {
    return {"stacks", State::found, "recorded and named in a trial program"};
  }
  return {"stacks", State::missing, trial.fault.empty() ? "None was recorded" : trial.fault,
          "Stacks need x86-64, and a probe that works."};
}

Finding check_debug_folder(const fs::path& folder) {
  std::size_t count = 0;
  std::error_code error;
  constexpr auto kOptions = fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator entry(folder, kOptions, error), end; !error && entry != end;
       entry.increment(error)) {
    count += entry->path().extension() == ".debug" ? 1 : 0;
  }
  if (count != 0) {
    return {"debug files", State::found, fmt::format("{} in {}", count, folder.string())};
  }
  return {"debug files", State::missing, "None in " + folder.string(),
          "A stripped library needs its -dbg or -dbgsym package, or its debug file in a folder "
          "that PEAKMARK_DEBUG_DIRS names."};
}

Finding check_heap(const ProgramTraits& traits) {
  const auto unmeasured = [](const std::string& cause, const char* remedy) {
    return Finding{"heap", State::missing, cause + ", so only RSS and time are measured", remedy};
  };
  if (traits.is_foreign) {
    return unmeasured("It is for another kind of machine", "Build it for this one.");
  }
  if (!traits.own_allocator.empty()) {
    return unmeasured(fmt::format("It has {} linked in", traits.own_allocator),
                      "If it can be built with the system's malloc, do so, and use --allocator.");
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

}  // namespace

Findings check_debug_information() {
  Findings findings = {check_stacks()};
  for (const fs::path& folder : debug_folders()) findings.push_back(check_debug_folder(folder));
  return findings;
}

Findings check_program(const std::string& program) {
  const fs::path path = program_file(program).value_or(program);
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
  return {
      check_heap(*traits),
      check_names("function names", file->section(".symtab") != nullptr, separate.get(),
                  "It is stripped, so only exported functions are named",
                  "Do not strip it, or install its -dbg or -dbgsym package."),
      check_names("source lines", file->debug_section("info") != nullptr,
                  has_separate_lines ? separate.get() : nullptr, "It has no debug information",
                  "Build it with -g or -g1, or with `debug = true` in Cargo's profile."),
  };
}

}  // namespace peakmark::doctor
