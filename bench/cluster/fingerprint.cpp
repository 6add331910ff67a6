#include "cluster/fingerprint.hpp"

#include <fmt/format.h>

#include "cluster/digest.hpp"
#include "suite/case_secrets.hpp"

namespace peakmark {

std::string fingerprint(std::span<const Case> cases) {
  std::uint64_t digest = 0;
  for (const Case& spec : cases) {
    // A hash of a secret could be searched for it.
    const Secrets secrets = all_secrets(spec);
    Variables variables = spec.launch.environment;
    for (auto& [name, value] : variables) value = secrets.masked(fmt::format("{}={}", name, value));
    digest = digest_of(digest, spec.name, spec.kind, spec.params, spec.defaults, spec.settings,
                       spec.launch.allocator.name, variables, spec.expectations.assertions);
    if (!spec.launch.wrappers.empty()) digest = digest_of(digest, spec.launch.wrappers);
    // A scenario's command is only its path and its parameters.
    if (spec.kind == CaseKind::scenario) continue;
    std::vector<std::string> command = secrets.masked(spec.launch.command);
    command.at(0) = std::filesystem::path(command.at(0)).filename();
    digest = digest_of(digest, command, secrets.masked(spec.setup));
  }
  return fmt::format("{:016x}", digest);
}

}  // namespace peakmark
