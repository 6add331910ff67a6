#include "cluster/fingerprint.hpp"

#include <fmt/core.h>

#include "model/names.hpp"

namespace peakmark {
namespace {

/// FNV-1a: unlike std::hash, the same on every machine.
class Digest {
 public:
  void add(std::string_view text) {
    for (const unsigned char byte : fmt::format("{}:{}", text.size(), text)) {
      state_ = (state_ ^ byte) * 0x100000001b3;
    }
  }

  void add_words(std::span<const std::string> words) {
    add(std::to_string(words.size()));
    for (const std::string& word : words) add(word);
  }

  template <typename Pairs>
  void add_pairs(const Pairs& pairs) {
    add(std::to_string(pairs.size()));
    for (const auto& [name, value] : pairs) {
      add(name);
      add(value);
    }
  }

  [[nodiscard]] std::string hex() const { return fmt::format("{:016x}", state_); }

 private:
  std::uint64_t state_ = 0xcbf29ce484222325;
};

void add_case(const Case& spec, Digest& digest) {
  const CaptureOptions& launch = spec.launch;
  digest.add(spec.name);
  digest.add(name_of(spec.kind));
  digest.add_pairs(spec.params);
  digest.add_pairs(spec.defaults);
  digest.add(launch.allocator.name);
  digest.add_pairs(launch.environment);
  digest.add_words(spec.expectations.assertions);
  // A scenario's command is only its path and its parameters.
  if (spec.kind != CaseKind::scenario) {
    digest.add(std::filesystem::path(launch.command.at(0)).filename().native());
    digest.add_words(std::span(launch.command).subspan(1));
    digest.add_words(spec.setup);
  }
  digest.add(fmt::format("{} {} {} {} {} {} {}", spec.repeats, spec.has_unprobed_pass,
                         launch.probe == ProbeMode::stacks,
                         launch.limits.timeout_seconds.value_or(0),
                         launch.limits.heap_bytes.value_or(0), launch.limits.rss_bytes.value_or(0),
                         launch.limits.device_bytes.value_or(0)));
}

}  // namespace

std::string fingerprint(std::span<const Case> cases) {
  Digest digest;
  for (const Case& spec : cases) add_case(spec, digest);
  return digest.hex();
}

}  // namespace peakmark
