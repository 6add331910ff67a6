#include "symbols/perf_map.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "base/clock.hpp"

namespace peakmark {
namespace {

constexpr std::string_view kMapStart = "/tmp/perf-";
constexpr std::string_view kMapEnd = ".map";

}  // namespace

ModuleFile generated_code_of(int pid, std::int64_t start_ns) {
  const std::string path = std::string(kMapStart).append(std::to_string(pid)).append(kMapEnd);
  struct stat status {};
  // Anyone can write there, and nobody removes the map of an earlier process with the same id.
  if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      (status.st_uid != geteuid() && geteuid() != 0)) {
    return {};
  }
  const std::int64_t age_seconds = (now_ns() - start_ns) / kSecondNs + 2;
  if (status.st_mtime < now_ns(CLOCK_REALTIME) / kSecondNs - age_seconds) return {};
  return {path};
}

bool is_generated_code(const ModuleFile& module) {
  return module.path.empty() ||
         (module.path.starts_with(kMapStart) && module.path.ends_with(kMapEnd));
}

NamedAddresses name_generated_code(const ModuleFile& map, Offsets addresses) {
  // Whether a function has been compiled yet depends on timing, so its name is no stable blame.
  const Frame nameless{.function = std::string(kGeneratedCode), .is_library = true};
  NamedAddresses named{.frames = {addresses.size(), {nameless}}};
  std::ifstream file(map.path);
  // A later line is of code that took the place of earlier code.
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    std::string name;
    if (!std::getline(fields >> std::hex >> start >> size >> std::ws, name)) continue;
    for_each_offset_in(addresses, start, start + size,
                       [&](std::size_t index) { named.frames[index][0].function = name; });
  }
  return named;
}

}  // namespace peakmark
