// trial heap | opencl | cuda | load FILE
// Prints "found: TEXT" for each device, or else the fault as its last line. The runtimes are loaded
// by name, so that the answer does not depend on what peakmark was built with.

#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "trial_bytes.hpp"

namespace peakmark::doctor {
namespace {

using Handle = void*;
constexpr Handle kNone = nullptr;
using Text = std::array<char, 512>;

class Library {
 public:
  explicit Library(const char* file) : handle_(dlopen(file, RTLD_NOW)) {
    if (handle_ == nullptr) throw std::runtime_error(dlerror());
  }

  /// The arguments must have the exact types of the parameters.
  template <typename Result = int, typename... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    void* const function = dlsym(handle_, name);
    if (function == nullptr) throw std::runtime_error(dlerror());
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

  /// For a function that returns 0 on success.
  template <typename... Arguments>
  void require(const char* name, Arguments... arguments) const {
    if (const int error = call(name, arguments...); error != 0) {
      throw std::runtime_error(std::string(name) + " gave the error " + std::to_string(error));
    }
  }

 private:
  void* handle_;
};

void print_device(const Text& name, std::uint64_t memory_bytes) {
  std::printf("found: %s, %.1f GiB\n", name.data(), static_cast<double>(memory_bytes) / (1 << 30));
}

[[gnu::noinline]] void hold_block() {
  void* volatile block = std::malloc(kTrialBytes);
  std::free(block);
}

std::vector<Handle> opencl_devices(const Library& opencl) {
  constexpr std::uint32_t kMost = 64;
  constexpr std::uint64_t kAnyType = 0xFFFFFFFF;
  std::vector<Handle> platforms(kMost);
  std::uint32_t count = 0;
  if (opencl.call("clGetPlatformIDs", kMost, platforms.data(), &count) != 0) count = 0;
  platforms.resize(std::min(count, kMost));

  std::vector<Handle> all;
  for (Handle platform : platforms) {
    std::vector<Handle> devices(kMost);
    if (opencl.call("clGetDeviceIDs", platform, kAnyType, kMost, devices.data(), &count) != 0) {
      continue;
    }
    all.insert(all.end(), devices.begin(), devices.begin() + std::min(count, kMost));
  }
  return all;
}

void try_opencl() {
  constexpr std::uint32_t kName = 0x102B;
  constexpr std::uint32_t kGlobalMemoryBytes = 0x101F;
  constexpr std::uint64_t kReadWrite = 1;
  const Library opencl("libOpenCL.so.1");
  const std::vector<Handle> devices = opencl_devices(opencl);
  if (devices.empty()) throw std::runtime_error("The loader found no driver with a device");
  for (Handle device : devices) {
    Text name{};
    std::uint64_t bytes = 0;
    opencl.require("clGetDeviceInfo", device, kName, name.size() - 1, name.data(), kNone);
    opencl.require("clGetDeviceInfo", device, kGlobalMemoryBytes, sizeof bytes, &bytes, kNone);
    print_device(name, bytes);
  }
  auto* const context =
      opencl.call<Handle>("clCreateContext", kNone, 1U, devices.data(), kNone, kNone, kNone);
  if (context == nullptr || opencl.call<Handle>("clCreateBuffer", context, kReadWrite,
                                                std::size_t{kTrialBytes}, kNone, kNone) == kNone) {
    throw std::runtime_error("The first device could not make a buffer");
  }
}

void try_cuda() {
  const Library cuda("libcuda.so.1");
  int count = 0;
  cuda.require("cuInit", 0U);
  cuda.require("cuDeviceGetCount", &count);
  if (count == 0) throw std::runtime_error("The driver found no device");
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    Text name{};
    std::size_t bytes = 0;
    cuda.require("cuDeviceGet", &device, ordinal);
    cuda.require("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
    cuda.require("cuDeviceTotalMem_v2", &bytes, device);
    print_device(name, bytes);
  }
}

void run(const std::vector<std::string>& arguments) {
  const std::string what = arguments.empty() ? "" : arguments[0];
  if (what == "heap") return hold_block();
  if (what == "opencl") return try_opencl();
  if (what == "cuda") return try_cuda();
  if (what != "load" || arguments.size() != 2) throw std::runtime_error("Run: peakmark doctor");
  const Library loaded(arguments[1].c_str());
}

}  // namespace
}  // namespace peakmark::doctor

int main(int argc, char** argv) {
  try {
    peakmark::doctor::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::printf("%s\n", error.what());
    return 1;
  }
}
