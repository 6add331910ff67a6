// Back ends are loaded on demand: OpenBLAS starts threads as it loads, and CUDA's libraries map
// nearly a gigabyte, which a user of another back end should neither pay for nor need to install.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "backend.hpp"

namespace peakmark::tensor {
namespace {

struct Module {
  std::string_view name;
  const char* needs;
};

constexpr std::array kModules = {
    Module{"cpu", "liblapacke-dev and libopenblas-dev"},
    Module{"opencl", "libclblast-dev and ocl-icd-opencl-dev"},
    Module{"cuda", "the CUDA toolkit, 12 or later"},
};

std::filesystem::path own_folder() {
  Dl_info self{};
  dladdr(&kModules, &self);
  return std::filesystem::absolute(self.dli_fname).parent_path();
}

}  // namespace

std::unique_ptr<Backend> load_backend(std::string_view name, std::size_t index) {
  const std::string text(name);
  const auto* const module = std::ranges::find(kModules, name, &Module::name);
  if (module == kModules.end()) {
    throw std::invalid_argument("There is no back end '" + text + "'. Use cpu, opencl or cuda.");
  }
  const std::filesystem::path file = own_folder() / "peakmark/tensor" / (text + ".so");
  if (!std::filesystem::exists(file)) {
    throw Unavailable("The " + text + " back end was not built. Install " + module->needs +
                      ", and build again.");
  }
  // Never closed: its libraries' threads and exit handlers outlive a Device.
  void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const open = library != nullptr ? dlsym(library, "peakmark_tensor_open") : nullptr;
  if (open == nullptr) throw Unavailable("Cannot load the " + text + " back end: " + dlerror());
  return std::unique_ptr<Backend>(reinterpret_cast<decltype(&peakmark_tensor_open)>(open)(index));
}

}  // namespace peakmark::tensor
