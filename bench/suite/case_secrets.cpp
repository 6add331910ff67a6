#include "suite/case_secrets.hpp"

namespace peakmark {

void find_secrets(std::vector<Case>& cases) {
  IdentitySecrets identities;
  for (Case& spec : cases) {
    spec.secrets = identities.next(spec.name, spec.params, spec.launch.allocator.name,
                                   spec.launch.command, spec.launch.environment);
  }
}

Secrets all_secrets(const Case& spec) {
  Secrets secrets = spec.secrets;
  secrets.find_in(spec.launch.command);
  secrets.find_in(spec.setup);
  secrets.find_in(spec.launch.environment, spec.params);
  return secrets;
}

void mask_secrets(Case& spec) {
  spec.run_arguments = all_secrets(spec).masked(spec.run_arguments);
  spec.secrets.mask_identity(spec.name, spec.params);
  spec.secrets.mask_rules(spec.expectations);
}

}  // namespace peakmark
