// A program that makes code as it runs may list it in /tmp/perf-PID.map, for `perf`.
#pragma once

#include <cstdint>
#include <string_view>

#include "symbols/symbolizer.hpp"

namespace peakmark {

/// The function of generated code that no map names.
inline constexpr std::string_view kGeneratedCode = "(generated code)";

/// What stands for a process's code outside any module. Its path is empty if there is no map.
ModuleFile generated_code_of(int pid, std::int64_t start_ns);
bool is_generated_code(const ModuleFile& module);

/// The frames have no module and no offset, since the addresses differ in each run.
NamedAddresses name_generated_code(const ModuleFile& map, Offsets addresses);

}  // namespace peakmark
