#include "capture/launch/cuda_driver.hpp"

#include <unistd.h>

#include <fstream>
#include <sstream>

namespace peakmark {
namespace {

constexpr const char* kDriver = "libcuda.so.1";

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool is_installed() {
  // The second is WSL's.
  if (exists("/dev/nvidiactl") || exists("/dev/dxg")) return true;
  std::ostringstream cache;
  cache << std::ifstream("/etc/ld.so.cache", std::ios::binary).rdbuf();
  return cache.view().find(kDriver) != std::string_view::npos;
}

}  // namespace

bool has_cuda_driver(const std::string& library_path) {
  static const bool installed = is_installed();
  if (installed) return true;
  std::istringstream folders(library_path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (exists((folder.empty() ? "." : folder) + "/" + kDriver)) return true;
  }
  return false;
}

}  // namespace peakmark
