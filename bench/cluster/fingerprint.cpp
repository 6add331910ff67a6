#include "cluster/fingerprint.hpp"

#include <fmt/core.h>

#include "cluster/digest.hpp"
#include "model/names.hpp"
#include "suite/case_secrets.hpp"

namespace peakmark {
namespace {

void add_case(const Case& spec, Digest& digest) {
  const CaptureOptions& launch = spec.launch;
  digest.add(spec.name);
  digest.add(name_of(spec.kind));
  digest.add_pairs(spec.params);
  digest.add_pairs(spec.defaults);
  digest.add(launch.allocator.name);
  // A hash of a secret could be searched for it.
  const Secrets secrets = all_secrets(spec);
  Variables variables = launch.environment;
  for (auto& [name, value] : variables) value = secrets.masked(fmt::format("{}={}", name, value));
  digest.add_pairs(variables);
  digest.add_words(spec.expectations.assertions);
  // A scenario's command is only its path and its parameters.
  if (spec.kind != CaseKind::scenario) {
    const std::vector<std::string> command = secrets.masked(launch.command);
    digest.add(std::filesystem::path(command.at(0)).filename().native());
    digest.add_words(std::span(command).subspan(1));
    digest.add_words(secrets.masked(spec.setup));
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
