#include "probe/ledger/thread_names.hpp"

#include <linux/prctl.h>

#include <algorithm>

namespace peakmark::probe {
namespace {

constexpr std::uint32_t kMostWholeNames = 64;
constexpr std::uint32_t kMostNames = 96;
constexpr record::ThreadName kOtherThreads{{"(other threads)"}};

/// These outlive a fork, as names do.
constinit bool has_names = false;
constinit record::ThreadName program_name{};

std::uint64_t hash_of(const record::ThreadName& name) {
  return mix_text(kHashSeed, name.text.data());
}

/// "worker-17" gives "worker-*".
record::ThreadName without_digits(const record::ThreadName& name) {
  record::ThreadName general{};
  std::size_t length = 0;
  for (const char letter : std::string_view(name.text.data())) {
    const bool is_digit = letter >= '0' && letter <= '9';
    if (is_digit && length != 0 && general.text[length - 1] == '*') continue;
    general.text[length++] = is_digit ? '*' : letter;
  }
  return general;
}

}  // namespace

void ThreadNames::expect_name() {
  if (load(has_names)) return;
  system_call(SYS_prctl, PR_GET_NAME, program_name.text.data());
  store(has_names, true);
}

std::uint32_t ThreadNames::number_of(std::string_view name) {
  record::ThreadName entry{};
  name.copy(entry.text.data(), entry.text.size() - 1);
  if (name.empty() || entry.text == program_name.text) return 0;
  if (const std::uint32_t number = names_.find(hash_of(entry))) return number;
  if (names_.count() >= kMostWholeNames) entry = without_digits(entry);
  if (names_.count() >= kMostNames && names_.find(hash_of(entry)) == 0) entry = kOtherThreads;
  return names_.number_of(hash_of(entry), entry);
}

std::uint32_t ThreadNames::number_of_own() {
  record::ThreadName own{};
  if (load(has_names)) system_call(SYS_prctl, PR_GET_NAME, own.text.data());
  return number_of(own.text.data());
}

}  // namespace peakmark::probe
