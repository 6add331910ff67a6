#include "capture/assemble/blind_spots.hpp"

#include <fmt/core.h>

#include <array>

#include "base/program_search.hpp"

namespace peakmark {
namespace {

constexpr const char* kNoRecord =
    "it left no record: it ended before the probe had started, or could not write to the "
    "temporary folder, as after a chroot, a change of user or a seccomp filter";

const char* why_not_loaded(const ProgramTraits& traits) {
  if (traits.is_static) return "it is statically linked, so no probe can be loaded into it";
  if (traits.is_set_id) return "it is setuid or setgid, so the loader ignores the probe";
  if (traits.is_foreign) return "it is built for another kind of machine than the probe";
  if (traits.has_other_libc) {
    return "it is linked with musl or an old glibc, and the probe needs glibc 2.35 or later";
  }
  return nullptr;
}

}  // namespace

const ProgramTraits& BlindSpots::traits_of(const std::string& program) {
  if (!traits_.contains(program)) {
    const std::filesystem::path file = program_file(program).value_or(program);
    traits_.emplace(program, inspect_program(file).value_or(ProgramTraits()));
  }
  return traits_.at(program);
}

std::string BlindSpots::reason_in(const Image& image) {
  if (image.is_damaged) return "it wrote over the probe's record";
  if (image.has(record::kOwnAllocator)) {
    return "it has its own malloc linked in, which bypasses the probe";
  }
  if (image.has(record::kThreadsLost) || image.header.untracked_bytes != 0) {
    return image.has(record::kMemoryDenied)
               ? "its seccomp filter denies mmap, which the probe needs. Allow that to measure it"
               : "the probe ran out of memory for its own tables";
  }
  if (image.has(record::kInterrupted)) {
    return "a signal broke into the probe and could not be made to wait, so calls went uncounted. "
           "That happens with a fault, as when the stack overflows, and under a seccomp filter";
  }
  if (image.has(record::kOtherNamespace)) {
    return "it called dlmopen, which gives a library a malloc of its own that bypasses the probe. "
           "Use dlopen to measure it";
  }
  // An allocator under other names leaves malloc to libc, and shows only as mappings.
  if (image.header.mapped.peak_bytes <= image.header.heap.peak_bytes) return "";
  const std::string& own = traits_of(image.program).own_allocator;
  return own.empty() ? "" : fmt::format("it has {} linked in, which bypasses the probe", own);
}

std::string BlindSpots::unmeasured_reason(const Life& life) {
  if (life.unrecorded_program) {
    const char* reason = why_not_loaded(traits_of(*life.unrecorded_program));
    if (reason == nullptr && life.was_identified()) {
      reason = why_not_loaded(traits_of(life.sampled->program));
    }
    return reason != nullptr ? reason : kNoRecord;
  }
  for (const Image* image : life.images) {
    // Between fork and exec a child is still its parent's program, and allocates next to nothing.
    if (image->has(record::kForked) && image != life.images.back()) continue;
    if (std::string reason = reason_in(*image); !reason.empty()) return reason;
  }
  return "";
}

std::vector<std::string> truncation_warnings(const std::vector<Image>& images) {
  constexpr std::array<std::pair<record::Flag, const char*>, 4> kLosses = {{
      {record::kStacksLost, "some bytes have no stack"},
      {record::kCountsLost, "allocations and leaks were not counted"},
      {record::kMappingsLost, "mappings were not measured"},
      {record::kNotesLost,
       "some phases, failed allocations, devices or child programs are not listed"},
  }};
  std::uint32_t flags = 0;
  for (const Image& image : images) flags |= image.header.flags;
  const char* const cause =
      (flags & record::kMemoryDenied) != 0
          ? "A seccomp filter kept the probe from growing; allow mmap, mremap and madvise."
          : "The probe ran out of room; if the temporary folder was full, set TMPDIR to a larger "
            "one.";
  std::vector<std::string> warnings;
  for (const auto& [flag, loss] : kLosses) {
    if ((flags & flag) == 0) continue;
    warnings.push_back(fmt::format("The profile is truncated: {}. {}", loss, cause));
  }
  return warnings;
}

}  // namespace peakmark
