#include "probe/base/filters.hpp"

#include <linux/audit.h>

#include <algorithm>

#include "probe/base/files.hpp"
#include "probe/base/settings.hpp"

namespace peakmark::probe {
namespace {

#if defined(__x86_64__)
constexpr std::uint32_t kArchitecture = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
constexpr std::uint32_t kArchitecture = AUDIT_ARCH_AARCH64;
#else
constexpr std::uint32_t kArchitecture = 0;  // Filters refuse it, so the probe asks for nothing.
#endif

constexpr std::string_view kName = record::kFiltersVariable;
constexpr std::size_t kValueAt = kName.size() + 1;

bool is_loaders_call(long number) {
  return number == SYS_openat || number == SYS_pread64 || number == SYS_close ||
         number == SYS_mprotect;
}

}  // namespace

std::string_view FilterList::text() const {
  return {&entry_[kValueAt], std::min(load(length_), entry_.size() - kValueAt)};
}

char* FilterList::reserve(std::size_t letters) {
  const std::size_t at = kValueAt + add_to(length_, letters);
  if (at + letters >= entry_.size()) {
    store(is_full_, true);
    return nullptr;
  }
  *std::copy(kName.begin(), kName.end(), entry_.data()) = '=';
  return &entry_[at];
}

void FilterList::inherit(char* const* environment) {
  const std::int64_t count = seccomp_filter_count(FileStart<3072>("/proc/self/status").text);
  if (const char* const value = find_value(environment, record::kFiltersVariable)) {
    const std::string_view given = value;
    if (char* const place = reserve(given.size())) std::ranges::copy(given, place);
  }
  store(is_known_, std::ranges::count(text(), record::kFilterStart) >= count);
}

char* FilterList::add(std::span<const sock_filter> instructions) {
  char* const place = reserve(instructions.size() * record::kLettersPerInstruction + 2);
  if (place == nullptr) return nullptr;
  *record::write_instructions(instructions, place + 1) = record::kFilterEnd;
  store(*place, record::kFilterStart);
  return place;
}

void FilterList::withdraw(char* place) {
  if (place != nullptr) store(*place, '-');
}

bool FilterList::passes_all(long number, const CallArguments& arguments) const {
  seccomp_data call{.nr = static_cast<int>(number),
                    .arch = kArchitecture,
                    .instruction_pointer = reinterpret_cast<std::uintptr_t>(&run_filter)};
  std::ranges::copy(arguments, call.args);
  const std::string_view all = text();
  for (std::size_t at = 0; (at = all.find(record::kFilterStart, at)) != std::string_view::npos;) {
    const std::size_t end = std::min(all.find(record::kFilterEnd, ++at), all.size());
    const std::uint32_t action =
        run_filter({all.data() + at, end - at}, call) & SECCOMP_RET_ACTION_FULL;
    if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG) return false;
    at = end;
  }
  return true;
}

bool FilterList::allows(long number, const CallArguments& arguments) const {
  if (load(is_full_) || (!load(is_known_) && !is_loaders_call(number))) return false;
  if (load(length_) == 0) return true;
  // The probe must never be left with a descriptor.
  constexpr long kSomeFile = 3;
  return passes_all(number, arguments) &&
         (number != SYS_openat || passes_all(SYS_close, {kSomeFile}));
}

}  // namespace peakmark::probe
