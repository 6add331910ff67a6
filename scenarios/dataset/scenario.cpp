// The dataset scenario: what do chunks and caches cost, and save, when training reads images?

#include <algorithm>
#include <array>
#include <peakmark/driver.hpp>
#include <peakmark/scenario.hpp>
#include <string>

#include "hdf5.hpp"
#include "native.hpp"
#include "read_batches.hpp"

namespace peakmark::dataset {
namespace {

namespace fs = std::filesystem;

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

Images open_images() {
  try {
    return source->empty() ? Images(static_cast<std::uint64_t>(*seed)) : Images(fs::path(*source));
  } catch (const SourceError& error) {
    source.reject(error.what());
  }
}

/// What set-up and the measured run both work out from the parameters.
struct Job {
  const Library& reader = chosen_library();
  Images images = open_images();
  Shape shape{images.count(), std::clamp<std::uint64_t>(*chunk / kImageBytes, 1, images.count())};
  Schedule schedule{images.count(), static_cast<std::uint64_t>(*samples),
                    static_cast<std::uint64_t>(*batch), *order == "shuffled",
                    static_cast<std::uint64_t>(*seed)};
  /// For the storage cache, and whatever else a library writes.
  fs::path work_folder = scratch_folder() / "dataset-work";

  [[nodiscard]] std::string plan_name() const {
    return "dataset-" + images.identity() + "-" + schedule.identity() + ".plan";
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
    return {{"dataset", dataset.string()},
            {"native", fixture(copy_name("zarr")).string()},
            {"plan", fixture(plan_name()).string()},
            {"work", work_folder.string()},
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
  make_fixture(job.plan_name(), (job.schedule.samples + 1) * sizeof(std::uint32_t),
               [&](const fs::path& file) { Plan(job.schedule, job.images).write(file); });
  const auto make_copy = [&](std::string_view format, const auto& write) {
    make_fixture(job.copy_name(format), job.disk_bytes(), write);
  };
  if (job.reader.name == "hdf5") {
    return make_copy("hdf5", [&](const fs::path& file) {
      load_hdf5().write(file, job.shape, std::bind_front(&Images::read, &job.images));
    });
  }
  // The drivers make their own formats from this one.
  make_copy("zarr", [&](const fs::path& folder) { write_native(folder, job.shape, job.images); });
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
  try {
    make_inputs(job);
  } catch (const SourceError& error) {
    source.reject(error.what());
  }
  require_free_space(job.work_folder, std::min(*storage_cache, job.disk_bytes()));
  prepare_page_cache(fixture(job.copy_name(job.reader.format)), *page_cache == "cold");
}

void run(benchmark::State& state) {
  const Job job;
  const fs::path dataset = fixture(job.copy_name(job.reader.format));
  if (job.reader.is_python()) return run_driver(state, job.reader.driver, job.values(dataset));

  const Hdf5* const hdf5 = job.reader.name == "hdf5" ? &load_hdf5() : nullptr;
  const Plan plan(job.schedule, fixture(job.plan_name()));
  const NativeOptions options{std::min<std::uint64_t>(*threads, job.schedule.batch_count()), *cache,
                              *storage_cache, job.work_folder};
  for ([[maybe_unused]] auto _ : state) {
    const Phase phase("read");
    const std::unique_ptr<Reader> reader =
        hdf5 != nullptr ? hdf5->open(dataset, job.shape, *cache) : open_native(dataset, options);
    for (const auto& [name, value] : read_batches(*reader, plan, options.threads)) {
      state.counters[name] = value;
    }
  }
}

}  // namespace
}  // namespace peakmark::dataset

PEAKMARK_SCENARIO(.name = "dataset",
                  .help = "Read a dataset shaped like CIFAR-100 from disk, through caches.",
                  .run = peakmark::dataset::run, .setup = peakmark::dataset::set_up)
