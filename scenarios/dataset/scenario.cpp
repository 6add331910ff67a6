// The dataset scenario: what do chunks and caches cost, and save, when training reads images?

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <peakmark/driver.hpp>
#include <peakmark/scenario.hpp>
#include <string>

#include "native.hpp"
#include "samples.hpp"

namespace peakmark::dataset {
namespace {

const ChoiceParameter library("library", "native", "What reads the dataset.",
                              {"native", "hdf5", "zarr", "tensorstore", "tiledb", "tfdata",
                               "deeplake"});
const ChoiceParameter order("order", "shuffled", "The order in which images are read.",
                            {"sequential", "shuffled"});
const SizeParameter chunk("chunk", "750KiB", "Bytes in a chunk, rounded down to whole images.");
const IntegerParameter batch("batch", "1", "Images asked for at once.", 1, 10'000'000);
const IntegerParameter threads("threads", "1", "Threads that read.", 1, 1024);
// The list of them is in memory, hence the maximum.
const IntegerParameter samples("samples", "2000", "Images to read, in as many epochs as it takes.",
                               1, 10'000'000);
const SizeParameter cache("cache", "0", "Bytes of recently used chunks to keep in memory.");
const SizeParameter storage_cache("storage_cache", "0",
                                  "Bytes of them to keep in a second level, on local disk.");
const ChoiceParameter page_cache("page_cache", "warm",
                                 "Whether the dataset starts in the kernel's page cache.",
                                 {"warm", "cold"});
const IntegerParameter seed("seed", "1", "Decides the generated images and the shuffle.", 0);
const TextParameter source(
    "source", "", "CIFAR-100's train.bin or test.bin, to read instead of generated images.");

struct Library {
  std::string_view name;
  /// Libraries with the same format read the same files.
  std::string_view format;
  Driver driver;
  /// Why the library lacks each knob, or null if it has it.
  const char* no_threads = nullptr;
  const char* no_cache = nullptr;
  const char* no_storage_cache = nullptr;

  [[nodiscard]] bool is_python() const { return !driver.packages.empty(); }
};

const Library& chosen_library() {
  static const std::array libraries = {
      Library{"native", "zarr"},
      Library{.name = "hdf5",
              .format = "hdf5",
              .no_threads = "HDF5 serves one call at a time.",
              .no_storage_cache = "HDF5 has no cache on disk."},
      Library{"zarr", "zarr", {"dataset.with_zarr", {"zarr>=3.1.4", "numpy"}}},
      Library{.name = "tensorstore",
              .format = "zarr",
              .driver = {"dataset.with_tensorstore", {"tensorstore>=0.1.60", "numpy"}},
              .no_storage_cache = "TensorStore has no cache on disk."},
      Library{.name = "tiledb",
              .format = "tiledb",
              .driver = {"dataset.with_tiledb", {"tiledb>=0.30", "numpy"}},
              .no_cache = "TileDB has no cache of tiles: it accepts sm.tile_cache_size and "
                          "ignores it.",
              .no_storage_cache = "TileDB has no cache on disk."},
      Library{.name = "tfdata",
              .format = "tfrecord",
              .driver = {"dataset.with_tfdata", {"tensorflow-cpu|tensorflow>=2.16", "numpy"}},
              .no_cache = "tf.data's cache() takes no size: it keeps everything.",
              .no_storage_cache = "tf.data's cache(filename) takes no size: it keeps everything."},
      // Version 4 is another library under the same name, without these caches.
      Library{.name = "deeplake",
              .format = "deeplake",
              .driver = {"dataset.with_deeplake", {"deeplake>=3.9,<4", "numpy"}},
              .no_threads = "Deep Lake has no setting for the threads that read a tensor."}};
  return *std::ranges::find(libraries, *library, &Library::name);
}

/// Skips the case if peakmark was built without HDF5, or HDF5 has gone since.
const Format& load_hdf5() {
  const fs::path module =
      fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "libpeakmark-hdf5.so";
  const std::string remedy =
      "Run this, then build peakmark again: sudo apt-get install libhdf5-dev";
  if (!exists(module)) skip("Not installed: peakmark was built without HDF5. " + remedy);
  void* const handle = dlopen(module.c_str(), RTLD_NOW);
  void* const table = handle == nullptr ? nullptr : dlsym(handle, "peakmark_dataset_hdf5");
  if (table == nullptr) skip("HDF5 cannot be loaded: " + std::string(dlerror()) + ". " + remedy);
  return *static_cast<const Format*>(table);
}

/// What set-up and the measured run both work out from the parameters.
struct Job {
  const Library& reader = chosen_library();
  Images images{source, static_cast<std::uint64_t>(*seed)};
  Shape shape{images.count(), std::clamp<std::uint64_t>(*chunk / kImageBytes, 1, images.count())};
  Sampler sampler{images.count(), static_cast<std::uint64_t>(*samples),
                  static_cast<std::uint64_t>(*batch), *order == "shuffled",
                  static_cast<std::uint64_t>(*seed)};
  /// For the storage cache, and whatever else a library writes.
  fs::path work_folder = scratch_folder() / "dataset-work";

  [[nodiscard]] std::string list_name() const {
    return "dataset-" + images.identity() + "-" + sampler.identity() + ".samples";
  }
  [[nodiscard]] std::string copy_name(std::string_view format) const {
    return "dataset-" + images.identity() + "-" + std::to_string(shape.chunk_images) + "." +
           std::string(format);
  }
  /// Generous for every format, with a file system's block and a header for each chunk.
  [[nodiscard]] std::uint64_t disk_bytes() const {
    return shape.chunk_count() * (shape.chunk_bytes() / 32 * 33 + 8192);
  }
  [[nodiscard]] DriverValues values(const fs::path& dataset) const {
    return {{"dataset", dataset},
            {"native", fixture(copy_name("zarr"))},
            {"samples", fixture(list_name())},
            {"work", work_folder},
            {"images", shape.images},
            {"chunk_images", shape.chunk_images},
            {"order", *order},
            {"seed", *seed},
            {"batch", *batch},
            {"threads", *threads},
            {"cache", *cache},
            {"storage_cache", *storage_cache}};
  }
};

void require_knobs(const Library& reader) {
  if (*chunk == 0) chunk.reject("a chunk needs at least one image, of 3,072 bytes.");
  if (*threads > 1 && reader.no_threads != nullptr) not_applicable(threads, reader.no_threads);
  if (*cache != 0 && reader.no_cache != nullptr) not_applicable(cache, reader.no_cache);
  if (*storage_cache != 0 && reader.no_storage_cache != nullptr) {
    not_applicable(storage_cache, reader.no_storage_cache);
  }
}

void make_inputs(const Job& job) {
  make_fixture(job.list_name(), (job.sampler.samples + 1) * sizeof(std::uint32_t),
               [&](const fs::path& file) { write_samples(file, job.sampler, job.images); });
  const auto make_copy = [&](std::string_view format, const auto& write) {
    make_fixture(job.copy_name(format), job.disk_bytes(), write);
  };
  const auto write_with = [&](const Format& format, const fs::path& path) {
    format.write(path, job.shape, std::bind_front(&Images::read, &job.images));
  };
  if (job.reader.name == "hdf5") return make_copy("hdf5", std::bind_front(write_with, load_hdf5()));
  // The drivers make their own formats from this one.
  make_copy("zarr", std::bind_front(write_with, kNative));
  if (job.reader.format == "zarr") return;
  make_copy(job.reader.format, [&](const fs::path& folder) {
    run_driver_setup(job.reader.driver, job.values(folder));
  });
}

void set_up() {
  const Job job;
  require_knobs(job.reader);
  if (job.reader.name == "hdf5") record_library("hdf5", load_hdf5().version());
  if (job.reader.is_python()) require_driver(job.reader.driver);

  fs::remove_all(job.work_folder);
  fs::create_directory(job.work_folder);
  make_inputs(job);
  require_free_space(job.work_folder, std::min(*storage_cache, job.disk_bytes()));
  prepare_page_cache(fixture(job.copy_name(job.reader.format)), *page_cache == "cold");
}

void run(benchmark::State& state) {
  const Job job;
  const fs::path dataset = fixture(job.copy_name(job.reader.format));
  if (job.reader.is_python()) return run_driver(state, job.reader.driver, job.values(dataset));

  const Format& format = job.reader.name == "hdf5" ? load_hdf5() : kNative;
  const SampleList list = read_samples(fixture(job.list_name()), job.sampler);
  const ReadOptions options{std::min<std::uint64_t>(*threads, job.sampler.batch_count()), *cache,
                            *storage_cache, job.work_folder};
  for ([[maybe_unused]] auto _ : state) {
    const Phase phase("read");
    const std::unique_ptr<Reader> reader = format.open(dataset, job.shape, options);
    for (const auto& [name, value] : read_batches(*reader, job.sampler, list, options.threads)) {
      state.counters[name] = value;
    }
  }
}

}  // namespace
}  // namespace peakmark::dataset

PEAKMARK_SCENARIO(.name = "dataset",
                  .help = "Read a dataset shaped like CIFAR-100 from disk, through caches.",
                  .run = peakmark::dataset::run, .setup = peakmark::dataset::set_up)
