// A command line for the tests, over the naming of addresses. Fields are separated by tabs.
//
//   name_addresses names FILE [BUILD_ID] < sorted hexadecimal offsets
//   name_addresses traits FILE

#include <iostream>
#include <string>
#include <vector>

#include "symbols/program_traits.hpp"
#include "symbols/symbolizer.hpp"

namespace {

std::string from_hex(const std::string& text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(text.substr(at, 2), nullptr, 16));
  }
  return bytes;
}

void print_names(const peakmark::ModuleFile& module) {
  std::vector<std::uint64_t> offsets;
  for (std::uint64_t offset = 0; std::cin >> std::hex >> offset;) offsets.push_back(offset);
  const peakmark::NamedAddresses named = peakmark::name_addresses(module, offsets);
  for (const std::vector<peakmark::Frame>& frames : named.frames) {
    for (const peakmark::Frame& frame : frames) {
      std::cout << frame.offset << '\t' << frame.function << '\t' << frame.file << '\t'
                << frame.line << '\t' << frame.is_inlined << '\t' << frame.is_runtime << '\n';
    }
  }
  for (const std::string& warning : named.warnings) std::cerr << warning << '\n';
}

void print_traits(const std::string& path) {
  const std::optional<peakmark::ProgramTraits> traits = peakmark::inspect_program(path);
  if (!traits) {
    std::cout << "unknown";
    return;
  }
  std::cout << (traits->is_static ? "static\t" : "") << (traits->is_set_id ? "set-id\t" : "")
            << (traits->is_foreign ? "foreign\t" : "") << (traits->is_go ? "go\t" : "")
            << (traits->has_own_malloc ? "malloc\t" : "") << traits->own_allocator;
}

}  // namespace

int main(int count, char** values) {
  std::ios::sync_with_stdio(false);
  const std::vector<std::string> arguments(values + 1, values + count);
  if (arguments.size() < 2) return 2;
  if (arguments[0] == "traits") {
    print_traits(arguments[1]);
  } else {
    print_names({arguments[1], arguments.size() > 2 ? from_hex(arguments[2]) : ""});
  }
}
