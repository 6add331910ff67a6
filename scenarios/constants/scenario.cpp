// The constants scenario: what does it cost a compiler to write a model's constants to one file?

#include <peakmark/scenario.hpp>
#include <peakmark/size.hpp>

#include "constant_file.hpp"
#include "output/destination.hpp"

namespace peakmark::constants {
namespace {

const TextParameter size("size", "1MiB", "Bytes in each constant, or mixed: 128B to 100MiB.");
const IntegerParameter count("count", "100", "Constants in the model.", 1);
const SizeParameter alignment("alignment", "64", "Each constant starts at a multiple of this.");
const ChoiceParameter writer("writer", "stream", "How the file is written.",
                             {"buffer", "stream", "mmap"});
const TextParameter dest("dest", "", "A new file in which to keep the constants.");

Sizes chosen_sizes() {
  if (*size == "mixed") return {mixed_pattern(), static_cast<std::uint64_t>(*count)};
  const std::uint64_t bytes = try_parse_size(*size).value_or(0);
  if (bytes == 0) size.reject("write a size of at least one byte, as in 256KiB, or mixed.");
  return {{bytes}, static_cast<std::uint64_t>(*count)};
}

std::uint64_t chosen_alignment() {
  if (*alignment == 0) alignment.reject("it must be at least 1, which is no padding.");
  return *alignment;
}

Writer chosen_writer() {
  if (*writer == "buffer") return write_buffered;
  return *writer == "stream" ? write_streamed : write_mapped;
}

void set_up() {
  const double bytes = most_file_bytes(chosen_sizes(), chosen_alignment());
  if (bytes > 0x1p60) count.reject("the file would be over 1 EiB. Write fewer or smaller ones.");
  output::claim_destination(dest, static_cast<std::uint64_t>(bytes));
}

void run(benchmark::State& state) {
  const std::filesystem::path path = output::destination(dest);
  const Sizes sizes = chosen_sizes();
  const Model model(sizes);
  Residency fullest;
  for ([[maybe_unused]] auto _ : state) {
    const Phase phase("write");
    fullest = chosen_writer()(model, chosen_alignment(), path);
  }
  const Phase phase("check");
  check_file(model, chosen_alignment(), path);

  state.counters["mean_constant_bytes"] = sizes.total() / static_cast<double>(sizes.count);
  state.counters["file_bytes"] = static_cast<double>(std::filesystem::file_size(path));
  if (fullest.anonymous_bytes && fullest.file_bytes) {
    state.counters["rss_anon_bytes"] = static_cast<double>(*fullest.anonymous_bytes);
    state.counters["rss_file_bytes"] = static_cast<double>(*fullest.file_bytes);
  }
}

}  // namespace
}  // namespace peakmark::constants

PEAKMARK_SCENARIO(.name = "constants", .help = "Write a model's constants to one file, aligned.",
                  .run = peakmark::constants::run, .setup = peakmark::constants::set_up)
