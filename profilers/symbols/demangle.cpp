#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "symbols/symbolizer.hpp"

// Without this, libiberty declares a basename that clashes with glibc's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace peakmark {
namespace {

constexpr std::array<std::string_view, 10> kCloneMarks{
    "cold", "constprop", "isra",        "part",    "lto_priv",
    "llvm", "__uniq",    "specialized", "_omp_fn", "localalias"};

/// Dots alone do not tell: Go's and legacy Rust's symbols are full of them.
std::string_view without_clone_suffix(std::string_view symbol) {
  std::size_t end = symbol.size();
  for (std::string_view rest = symbol; rest.rfind('.') != std::string_view::npos;) {
    const std::string_view piece = rest.substr(rest.rfind('.') + 1);
    rest.remove_suffix(piece.size() + 1);
    if (std::ranges::find(kCloneMarks, piece) != kCloneMarks.end()) {
      end = rest.size();
    } else if (piece.find_first_not_of("0123456789") != std::string_view::npos) {
      break;
    }
  }
  return symbol.substr(0, end);
}

}  // namespace

std::string demangle(std::string_view symbol) {
  const std::string_view unversioned = symbol.substr(0, symbol.find('@'));
  std::string name(without_clone_suffix(unversioned));
  if (!name.starts_with("_Z") && !name.starts_with("_R")) return name;
  // The automatic style tries Rust first, whose legacy symbols are valid C++ ones too.
  const std::unique_ptr<char, decltype(&std::free)> readable(
      cplus_demangle(name.c_str(), DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI), &std::free);
  return readable ? readable.get() : name;
}

}  // namespace peakmark
