#include "suite/case_secrets.hpp"

#include "model/credentials.hpp"

namespace peakmark {

void find_secrets(std::vector<Case>& cases) {
  // One benchmark's credential may turn up in another's command or output.
  Variables credentials;
  for (const Case& spec : cases) {
    for (const auto& [name, value] : spec.launch.environment) {
      if (is_surely_credential(name) && looks_random(value)) credentials.emplace(name, value);
    }
  }
  IdentitySecrets identities;
  for (Case& spec : cases) {
    spec.secrets = identities.next(spec.name, spec.params, spec.launch.allocator.name,
                                   spec.launch.command, spec.launch.environment);
    spec.secrets.find_in(credentials, {});
  }
}

Secrets all_secrets(const Case& spec) {
  Secrets secrets = spec.secrets;
  secrets.find_in(spec.launch.command);
  secrets.find_in(spec.setup);
  secrets.find_in(spec.launch.environment, spec.params);
  return secrets;
}

void mask_secrets(const std::filesystem::path& suite_file, Case& spec) {
  const Secrets secrets = all_secrets(spec);
  const bool may_have_secret = !secrets.marks.empty() || !spec.launch.environment.empty();
  if (may_have_secret && !suite_file.empty()) spec.secrets_file = absolute(suite_file);
  spec.run_arguments = secrets.masked(spec.run_arguments);
  spec.secrets.mask_identity(spec.name, spec.params);
  spec.secrets.mask_rules(spec.expectations);
}

}  // namespace peakmark
