#include "symbols/missing_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "profile/blame_finder.hpp"
#include "symbols/installed_files.hpp"
#include "symbols/perf_map.hpp"

namespace peakmark {
namespace {

/// Bytes at the peaks of processes, which are added in order.
struct Amount {
  double in_all = 0;
  double most_in_one = 0;
  double in_latest = 0;
  const Process* latest = nullptr;

  void add(const Process& process, double bytes) {
    if (std::exchange(latest, &process) != &process) in_latest = 0;
    in_all += bytes;
    most_in_one = std::max(most_in_one, in_latest += bytes);
  }
};

/// Empty unless dpkg installed the file.
std::string debian_package_of(const std::string& path) {
  // A package may list /lib/libz.so.1 for what is now /usr/lib/libz.so.1, or the other way round.
  std::error_code error;
  std::string real = std::filesystem::canonical(path, error);
  if (real.starts_with("/usr/")) real.erase(0, 4);
  if (real.empty()) return {};
  const std::array lines{"\n" + real + "\n", "\n/usr" + real + "\n"};
  for (const auto& list : std::filesystem::directory_iterator("/var/lib/dpkg/info", error)) {
    if (list.path().extension() != ".list") continue;
    const std::string files = bytes_of_file(list.path());
    if (files.find(lines[0]) == files.npos && files.find(lines[1]) == files.npos) continue;
    const std::string name = list.path().stem();
    return name.substr(0, name.find(':'));
  }
  return {};
}

std::string remedy_for_nameless(const std::string& module) {
  if (module.empty()) {
    return "Generated code has no names. Have the program write a perf map, with Node's "
           "--perf-basic-prof or Java's -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit.";
  }
  const std::string package = is_installed(module) ? debian_package_of(module) : "";
  if (!package.empty()) {
    return fmt::format(
        "{} is stripped, so some frames have no name. Install the debug symbols of the package "
        "{}: {}-dbgsym, or a -dbg package of the same source.",
        module, package, package);
  }
  return fmt::format(
      "{} is stripped, so some frames have no name. {}, or put its debug file in a folder of "
      "PEAKMARK_DEBUG_DIRS.",
      module,
      is_installed(module) ? "Install its debuginfo package or a build that has -g"
                           : "Build it with -g and without -s or strip");
}

std::string remedy_for_cut(const std::string& module) {
  if (module.empty()) {
    return "Some stacks are cut short at generated code that keeps no frame pointer. Java does "
           "with -XX:+PreserveFramePointer.";
  }
  return fmt::format(
      "Some stacks are cut short in {}, which lacks a sound unwind table there. Build it with "
      "-fasynchronous-unwind-tables or -fno-omit-frame-pointer.",
      module);
}

}  // namespace

void warn_of_missing_names(const Profile& profile, std::vector<std::string>& warnings) {
  const StackTable& table = profile.stacks;
  const BlameFinder blames(table);
  // By module, which is empty for generated code.
  std::map<std::string, Amount> nameless_bytes;
  std::map<std::string, Amount> cut_bytes;
  double total_bytes = 0;
  const bool has_cuts = std::ranges::count(table.frames, kCutShort, &Frame::function) != 0;
  for (const Process& process : profile.processes) {
    for (const Site& site : process.sites) {
      if (site.bytes_at_peak <= 0 || site.stack == kNoStack) continue;
      const auto bytes = static_cast<double>(site.bytes_at_peak);
      total_bytes += bytes;
      const Frame& blame = blames.frame(site.stack);
      const bool is_nameless = blame.function.empty() && blame.file.empty();
      if (!blame.is_runtime && (is_nameless || blame.function == kGeneratedCode)) {
        nameless_bytes[blame.module].add(process, bytes);
      }
      if (!has_cuts) continue;
      const std::vector<const Frame*> frames = table.frames_of(site.stack);
      if (frames.size() > 1 && frames.back()->function == kCutShort) {
        cut_bytes[frames.end()[-2]->module].add(process, bytes);
      }
    }
  }
  // The shells and tools around a job are stripped too, and hold little however often they run.
  constexpr double kLeastInstalledBytes = 1 << 20;
  const auto matters = [&](const std::string& module, const Amount& bytes) {
    return bytes.in_all >= total_bytes / 10 &&
           (bytes.most_in_one >= kLeastInstalledBytes || !is_installed(module));
  };
  for (const auto& [module, bytes] : nameless_bytes) {
    const std::string start = module + " ";
    const auto is_about_it = [&](const std::string& text) { return text.starts_with(start); };
    // A file that is gone or replaced has its own warning.
    if (!matters(module, bytes) || std::ranges::any_of(warnings, is_about_it)) continue;
    warnings.push_back(remedy_for_nameless(module));
  }
  for (const auto& [module, bytes] : cut_bytes) {
    if (matters(module, bytes)) warnings.push_back(remedy_for_cut(module));
  }
}

}  // namespace peakmark
