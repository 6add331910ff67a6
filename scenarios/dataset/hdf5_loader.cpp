#include <dlfcn.h>

#include <peakmark/scenario.hpp>

#include "hdf5.hpp"

namespace peakmark::dataset {

const Hdf5& load_hdf5() {
  const std::filesystem::path module =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() /
      "libpeakmark-hdf5.so";
  const std::string remedy =
      "Run this, then build peakmark again: sudo apt-get install libhdf5-dev";
  if (!exists(module)) skip("Not installed: peakmark was built without HDF5. " + remedy);
  void* const handle = dlopen(module.c_str(), RTLD_NOW);
  void* const table = handle == nullptr ? nullptr : dlsym(handle, "peakmark_dataset_hdf5");
  if (table == nullptr) skip("HDF5 cannot be loaded: " + std::string(dlerror()) + ". " + remedy);
  return *static_cast<const Hdf5*>(table);
}

}  // namespace peakmark::dataset
