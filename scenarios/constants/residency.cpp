#include "residency.hpp"

#include <cstdlib>
#include <fstream>
#include <string>

namespace peakmark::constants {

Residency residency_now() {
  Residency residency;
  std::ifstream status("/proc/self/status");
  for (std::string name, kibibytes;
       std::getline(status, name, ':') && std::getline(status, kibibytes);) {
    const auto bytes = [&] { return std::strtoll(kibibytes.c_str(), nullptr, 10) * 1024; };
    if (name == "RssAnon") residency.anonymous_bytes = bytes();
    if (name == "RssFile" || name == "RssShmem") {
      residency.file_bytes = residency.file_bytes.value_or(0) + bytes();
    }
  }
  return residency;
}

}  // namespace peakmark::constants
