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
  for (const auto& [flag, value] : spec.settings) digest.add(fmt::format("{}={}", flag, value));
}

}  // namespace

std::string fingerprint(std::span<const Case> cases) {
  Digest digest;
  for (const Case& spec : cases) add_case(spec, digest);
  return digest.hex();
}

}  // namespace peakmark
