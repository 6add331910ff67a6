// The copy scenario: how much memory does it take to copy one chunked array to another?

#include <peakmark/driver.hpp>
#include <peakmark/scenario.hpp>
#include <stdexcept>
#include <string>

#include "contents.hpp"
#include "copy_array.hpp"
#include "output_folder.hpp"

namespace peakmark::copy {
namespace {

const SizeParameter size("size", "64MiB", "Bytes in the generated array.");
const SizeParameter chunk("chunk", "1MiB", "Bytes in a chunk of the generated array.");
const SizeParameter dest_chunk("dest_chunk", "off",
                               "Bytes in a chunk of the copy; off keeps the source's chunks.");
const ChoiceParameter codec("codec", "raw", "How the copy and the generated array are stored.",
                            {"raw", "zstd"});
const SizeParameter cache("cache", "0", "Bytes of recently used, decoded source chunks to keep.");
// A thread takes a few hundred bytes of heap that no lease covers, hence the maximum.
const IntegerParameter threads("threads", "1", "Threads that read and write.", 1, 1024);
const SizeParameter limit("limit", "off", "Most bytes in flight; off reads all before it writes.");
const ChoiceParameter library("library", "native", "What copies the array.",
                              {"native", "tensorstore", "zarr"});
const ChoiceParameter page_cache("page_cache", "warm",
                                 "Whether the kernel holds the source in memory at the start.",
                                 {"warm", "cold"});
const TextParameter source("source", "", "A Zarr v3 array to copy instead of a generated one.");
const TextParameter dest("dest", "", "A new or empty folder in which to keep the copy.");

constexpr const char* kChecksumFile = "peakmark-checksum";

Driver chosen_driver() {
  if (*library == "zarr") return {"copy.with_zarr", {"zarr>=3.1.4"}};
  return {"copy.with_tensorstore", {"tensorstore>=0.1.60"}};
}

fs::path scratch_output() { return scratch_folder() / "copy-output.zarr"; }

Array planned_source() {
  if (*chunk == 0) chunk.reject("a chunk needs at least one byte.");
  return {.grid = with_chunk_bytes({.shape = {*size}}, *chunk), .is_zstd = *codec == "zstd"};
}

std::string fixture_name(const Array& array) {
  return "copy-" + std::to_string(*size) + "-" + std::to_string(array.grid.chunk_shape[0]) + "-" +
         *codec + ".zarr";
}

Array open_source() {
  if (source->empty()) return read_metadata(fixture(fixture_name(planned_source())));

  for (const Parameter* const unused : {&size, &chunk}) {
    if (!unused->is_default()) unused->reject("the source array decides this. Leave it out.");
  }
  try {
    return read_metadata(*source);
  } catch (const std::runtime_error& error) {
    source.reject(error.what());
  }
}

/// Empties the destination folder, and returns the array that is to go there.
Array prepare_copy(const Array& original) {
  Array array = original;
  array.folder = dest->empty() ? scratch_output() : fs::path(*dest);
  if (*dest_chunk != 0) array.grid = with_chunk_bytes(array.grid, *dest_chunk);
  array.is_zstd = *codec == "zstd";
  array.has_v2_keys = false;
  array.key_separator = '/';
  claim_folder(dest, array.folder, original.folder);
  return array;
}

void set_up() {
  if (*library != "native") require_driver(chosen_driver());
  if (source->empty()) {
    fs::remove_all(scratch_output());  // The last case's, which takes room that the input needs.
    Array array = planned_source();
    make_fixture(fixture_name(array), disk_bytes_of(array.grid), [&](const fs::path& folder) {
      array.folder = folder;
      write_file(folder / kChecksumFile, generate_array(array));
    });
  }
  const Array original = open_source();
  const Array copy = prepare_copy(original);
  // The user's array may be sparse, so its size says little about the room that it needs.
  if (source->empty()) require_free_space(copy.folder, disk_bytes_of(copy.grid));
  prepare_page_cache(original.folder, *page_cache == "cold");
}

/// Reads the copy back through its own metadata.
void check_copy(const ChunkStore& original, const fs::path& folder) {
  const Phase phase("check");
  const std::string expected =
      source->empty() ? read_text(original.array().folder / kChecksumFile) : checksum_of(original);
  check(checksum_of(ChunkStore(read_metadata(folder))) == expected,
        "the elements of " + folder.string() + " are not those that the source should hold.");
}

/// The copy's metadata is written here, so that every library makes the same array.
void run_library(benchmark::State& state) {
  const Array original = open_source();
  const Array copy = prepare_copy(original);
  write_metadata(copy);
  run_driver(state, chosen_driver(),
             {{"source", fs::absolute(original.folder)},
              {"dest", fs::absolute(copy.folder)},
              {"is_compressed", original.is_zstd || copy.is_zstd},
              {"limit", *limit},
              {"cache", *cache},
              {"threads", *threads},
              {"marker", copy.folder / kMarker},
              {"seal", marker_text(copy.folder, true)}});
}

void run(benchmark::State& state) {
  if (*library != "native") return run_library(state);
  const ChunkStore original(open_source());
  const CopyOptions options{*limit, *cache, static_cast<std::uint64_t>(*threads)};
  fs::path folder;
  for ([[maybe_unused]] auto _ : state) {
    state.PauseTiming();
    const ChunkStore copy(prepare_copy(original.array()));
    folder = copy.array().folder;
    state.ResumeTiming();

    const Phase phase("copy");
    state.counters = copy_array(original, copy, options);
    write_metadata(copy.array());
  }
  write_file(folder / kMarker, marker_text(folder, true));
  check_copy(original, folder);
}

}  // namespace
}  // namespace peakmark::copy

PEAKMARK_SCENARIO(.name = "copy", .help = "Copy one chunked array on disk to another.",
                  .run = peakmark::copy::run, .setup = peakmark::copy::set_up)
