// The constants scenario: what does it cost a compiler to write a model's constants to one file?

#include <peakmark/scenario.hpp>
#include <peakmark/size.hpp>

#include "common/destination.hpp"
#include "constant_file.hpp"

namespace peakmark::constants {
namespace {

const TextParameter size("size", "1MiB", "Bytes in each constant, or mixed: 128B to 100MiB.");
const IntegerParameter count("count", "100", "Constants in the model.", 1);
const SizeParameter alignment("alignment", "64", "Each constant starts at a multiple of this.");
const ChoiceParameter writer("writer", "stream", "How the file is written.",
                             {"buffer", "stream", "mmap"});
const TextParameter dest("dest", "", "A new file in which to keep the constants.");

Layout chosen_layout() {
  if (*alignment == 0) alignment.reject("it must be at least 1, which is no padding.");
  if (*size == "mixed") return {mixed_pattern(), static_cast<std::uint64_t>(*count), *alignment};
  const std::uint64_t bytes = try_parse_size(*size).value_or(0);
  if (bytes == 0) size.reject("write a size of at least one byte, as in 256KiB, or mixed.");
  return {{bytes}, static_cast<std::uint64_t>(*count), *alignment};
}

auto chosen_writer() {
  if (*writer == "buffer") return write_buffered;
  return *writer == "stream" ? write_streamed : write_mapped;
}

void set_up() {
  const double bytes = most_file_bytes(chosen_layout());
  if (bytes > 0x1p60) count.reject("the file would be over 1 EiB. Write fewer or smaller ones.");
  claim_destination(dest, static_cast<std::uint64_t>(bytes));
}

void run(benchmark::State& state) {
  const fs::path path = destination(dest);
  const Model model(chosen_layout());
  Rss fullest;
  for ([[maybe_unused]] auto _ : state) {
    const Phase phase("write");
    fullest = chosen_writer()(model, path);
  }
  const Phase phase("check");
  check_file(model, path);

  state.counters["mean_constant_bytes"] = model.total() / static_cast<double>(model.count);
  state.counters["file_bytes"] = static_cast<double>(fs::file_size(path));
  if (fullest.anonymous_bytes != 0) {
    state.counters["rss_anon_bytes"] = fullest.anonymous_bytes;
    state.counters["rss_file_bytes"] = fullest.file_bytes;
  }
}

}  // namespace
}  // namespace peakmark::constants

PEAKMARK_SCENARIO(.name = "constants", .help = "Write a model's constants to one file, aligned.",
                  .run = peakmark::constants::run, .setup = peakmark::constants::set_up)
