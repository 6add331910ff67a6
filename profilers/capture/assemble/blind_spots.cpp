// What the probe could not see, in words for the user.
#include <fmt/format.h>

#include <array>
#include <map>

#include "base/program_search.hpp"
#include "capture/assemble/steps.hpp"
#include "symbols/program_traits.hpp"

namespace peakmark {
namespace {

constexpr const char* kNoRecord =
    "it left no record: it ended before the probe had started, or could not write to the "
    "folder for records, as after a chroot, a change of user or a seccomp filter";

const char* why_not_loaded(const ProgramTraits& traits) {
  if (traits.is_static) return "it is statically linked, so no probe can be loaded into it";
  if (traits.is_set_id) return "it is setuid or setgid, so the loader ignores the probe";
  if (traits.is_foreign) return "it is built for another kind of machine than the probe";
  if (traits.has_other_libc) {
    return "it is linked with musl or an older glibc than peakmark was built for";
  }
  return nullptr;
}

/// By program: a build runs the same few many times.
using KnownTraits = std::map<std::string, ProgramTraits>;

const ProgramTraits& traits_of(const std::string& program, KnownTraits& known) {
  const auto [entry, is_new] = known.try_emplace(program);
  if (is_new) {
    entry->second =
        inspect_program(program_file(program).value_or(program)).value_or(ProgramTraits());
  }
  return entry->second;
}

std::string reason_in(const Image& image, KnownTraits& known) {
  if (image.is_damaged) return "it wrote over the probe's record";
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
  // Go's allocator leaves malloc to libc, and shows only as mappings.
  if (image.peak_of(Memory::mapped) > image.peak_of(Memory::heap)) {
    const ProgramTraits& traits = traits_of(image.program, known);
    if (traits.is_go) return "it has the Go runtime linked in, which bypasses the probe";
  }
  return "";
}

/// Whether more went past the hooks of a module, or into its reservations, than a gate ignores.
bool is_notable(const record::Bundle& bundle, const Image& image, const ProcessTrace& trace) {
  // An allocator that is never called touches less, even in huge pages.
  constexpr std::int64_t kIdleBytes = 8 << 20;
  // A launcher's own needs are lost beside those of the program that it becomes.
  std::int64_t heap_bytes = 0;
  for (const Image* one : trace.images)
    heap_bytes = std::max(heap_bytes, one->peak_of(Memory::heap));
  // One that was killed has not counted its pages.
  const bool has_counted = image.has(record::kExited) || &image != trace.images.back();
  const std::int64_t touched_bytes = has_counted ? bundle.touched_bytes : bundle.reserved_bytes;
  if (bundle.is_hooked != 0) {
    // What it reserves at its start, or on a thread of its own, may hold counted blocks.
    return bundle.missed_bytes > std::max(record::kNotableMissedBytes, heap_bytes / 32) ||
           touched_bytes > std::max(2 * kIdleBytes, heap_bytes / 2);
  }
  const bool is_most = touched_bytes > heap_bytes && !image.has(record::kForked);
  return is_most || touched_bytes > std::max(kIdleBytes, heap_bytes / 32);
}

std::string hidden_allocator_in(const Image& image, const ProcessTrace& trace, KnownTraits& known) {
  if (image.has(record::kOwnAllocator)) {
    return "it has its own malloc linked in, which bypasses the probe";
  }
  for (const WithText<record::Bundle>& bundle : image.bundles) {
    if (!is_notable(bundle, image, trace)) continue;
    const std::string owner = bundle.text == image.program
                                  ? "it"
                                  : std::filesystem::path(bundle.text).filename().string();
    if (bundle.is_hooked != 0) {
      return fmt::format(
          "{} has an allocator linked in, and calls it in ways that the probe cannot hook, such as "
          "inlined code",
          owner);
    }
    const ProgramTraits& traits = traits_of(bundle.text, known);
    if (traits.own_allocator.empty()) continue;
    return fmt::format("{} has {} linked in, which the probe could not hook{}", owner,
                       traits.own_allocator,
                       traits.is_stripped ? ". Measure a build that is not stripped" : "");
  }
  return "";
}

std::string unmeasured_reason(ProcessTrace& trace, KnownTraits& known) {
  if (trace.unrecorded_program) {
    const char* reason = why_not_loaded(traits_of(*trace.unrecorded_program, known));
    if (reason == nullptr && trace.was_identified()) {
      reason = why_not_loaded(traits_of(trace.sampled->program, known));
    }
    return reason != nullptr ? reason : kNoRecord;
  }
  for (const Image* image : trace.images) {
    // Between fork and exec a child is still its parent's program, and allocates next to nothing.
    if (image->has(record::kForked) && image != trace.images.back()) continue;
    if (std::string reason = reason_in(*image, known); !reason.empty()) return reason;
    if (std::string reason = hidden_allocator_in(*image, trace, known); !reason.empty()) {
      trace.has_hidden_allocator = true;
      return reason;
    }
  }
  return "";
}

/// So that the user can judge what the other processes' figures leave out.
std::string describe_size(const std::string& program, const std::vector<ProcessTrace>& traces) {
  if (traces.size() == 1) return "";
  std::optional<std::int64_t> bytes;
  for (const ProcessTrace& trace : traces) {
    if (trace.sampled == nullptr || trace.name() != program) continue;
    bytes = std::max(bytes, trace.sampled->peak_anon_bytes);
  }
  if (!bytes) return " It was too brief for a sample of its footprint.";
  return *bytes < (1 << 20) ? " Its sampled footprint was under 1 MiB."
                            : fmt::format(" Its sampled footprint was {:.1f} MiB.",
                                          static_cast<double>(*bytes) / (1 << 20));
}

}  // namespace

void find_blind_spots(std::vector<ProcessTrace>& traces, std::vector<std::string>& warnings) {
  constexpr std::size_t kMostNamed = 5;
  KnownTraits known;
  std::map<std::string, std::string> reasons;
  for (ProcessTrace& trace : traces) {
    trace.unmeasured_reason = unmeasured_reason(trace, known);
    if (!trace.unmeasured_reason.empty()) reasons.emplace(trace.name(), trace.unmeasured_reason);
  }
  for (std::size_t named = 0; const auto& [program, reason] : reasons) {
    if (named++ == kMostNamed) {
      warnings.push_back(fmt::format("Nor was the heap of {} more programs measured.",
                                     reasons.size() - kMostNamed));
      return;
    }
    warnings.push_back(fmt::format("The heap of {} was not measured: {}.{}", program, reason,
                                   describe_size(program, traces)));
  }
}

void warn_of_unknown_python(const std::vector<Image>& images, std::vector<std::string>& warnings) {
  const auto image = std::ranges::find_if(
      images, [](const Image& one) { return one.has(record::kUnknownPython); });
  if (image == images.end()) return;
  warnings.push_back(fmt::format(
      "The stacks of {} have no Python lines: peakmark reads only CPython 3.10 to 3.14.",
      image->program));
}

void warn_of_truncation(const std::vector<Image>& images, std::vector<std::string>& warnings) {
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
          : "The probe ran out of room. If a disk was full, choose a larger one: with -o for "
            "`profile`, and otherwise with TMPDIR.";
  for (const auto& [flag, loss] : kLosses) {
    if ((flags & flag) == 0) continue;
    warnings.push_back(fmt::format("The profile is truncated: {}. {}", loss, cause));
  }
}

}  // namespace peakmark
