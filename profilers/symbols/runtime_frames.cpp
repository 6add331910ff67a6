#include "symbols/runtime_frames.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "symbols/symbolizer.hpp"

namespace peakmark {
namespace {

using Words = std::initializer_list<std::string_view>;
constexpr auto kNone = std::string_view::npos;

bool is_any(std::string_view text, Words words) {
  return std::ranges::find(words, text) != words.end();
}

bool starts_with_any(std::string_view text, Words words) {
  return std::ranges::any_of(words, [&](auto word) { return text.starts_with(word); });
}

bool contains_any(std::string_view text, Words words) {
  return std::ranges::any_of(words, [&](auto word) { return text.find(word) != kNone; });
}

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

/// The length of the bracketed group that `text` starts with.
std::size_t group_length(std::string_view text) {
  int parentheses = 0;
  int others = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    parentheses += (c == '(') - (c == ')');
    // Within parentheses, and in an operator's name or an arrow, < and > are not brackets.
    if (parentheses == 0) {
      const std::string_view before = text.substr(0, at);
      if (before.ends_with("operator") || (c == '<' && before.ends_with("operator<"))) continue;
      others += c == '<' || c == '{' || c == '[';
      others -= (c == '>' && !before.ends_with('-')) || c == '}' || c == ']';
    }
    if (parentheses <= 0 && others <= 0) return at + 1;
  }
  return text.size();
}

struct QualifiedName {
  std::string_view text;       ///< Without the return type and the parameters.
  std::string_view last_part;  ///< What follows `text`: the parameters, or "operator...".
};

/// For a lambda or a local class, this is the name of the function around it.
QualifiedName qualified_name_of(std::string_view function) {
  std::size_t start = 0;
  std::size_t at = 0;
  while (at < function.size()) {
    const std::string_view rest = function.substr(at);
    if (rest.starts_with("operator") && (at == start || function[at - 1] == ':') &&
        rest.size() > 8 && !is_word_character(rest[8])) {
      break;
    }
    if (rest.starts_with("decltype (")) {
      at += 9 + group_length(rest.substr(9));
    } else if (starts_with_any(rest, {"(*", "(&"})) {
      start = at += 2;  // The function returns a pointer to a function or to an array.
    } else if (starts_with_any(rest, {"<", "{", "[", "(anonymous namespace)"})) {
      at += group_length(rest);
    } else if (rest[0] == '(') {
      break;
    } else if (function[at++] == ' ') {
      start = at;
    }
  }
  return {function.substr(start, at - start), function.substr(at)};
}

bool is_allocator_or_libc(std::string_view name) {
  if (starts_with_any(name, {"__rust_", "__rdl_", "__rg_", "__rustc::", "__libc_", "__cxa_",
                             "_Unwind_", "__gthread_", "_rjem_", "tcmalloc::", "_mi_"})) {
    return true;
  }
  if (is_any(name, {"_start", "mmap", "mmap64", "mremap", "rust_eh_personality", "rust_panic",
                    "rust_oom", "rust_begin_unwind"}))
    return true;
  // CUDA's runtime when it is linked statically, and OpenCL's C++ wrapper.
  return starts_with_any(name, {"cudaMalloc", "cudaHostRegister", "cudaGraphLaunch",
                                "cudart::", "__cudart", "libcudart_static_", "cl::Buffer::"});
}

/// "grow<int>" for "app::Pool<char>::grow<int>".
std::string_view without_scope(std::string_view name) {
  std::size_t start = 0;
  for (std::size_t at = 0; at < name.size(); at += group_length(name.substr(at))) {
    // Rust writes "grow::<int>".
    if (name.substr(at).starts_with("::") && !name.substr(at).starts_with("::<")) start = at + 2;
  }
  return name.substr(start);
}

/// One of the templates that users specialise, for a type of their own.
bool is_customisation(std::string_view name) {
  if (!starts_with_any(name, {"std::hash<", "std::less<", "std::formatter<"})) return false;
  const std::string_view type = name.substr(name.find('<') + 1);
  return !is_any(type.substr(0, type.find_first_of(":>, *")),
                 {"std", "void", "bool", "char", "wchar_t", "short", "int", "long", "signed",
                  "unsigned", "float", "double"});
}

bool is_rust_library_crate(std::string_view crate) {
  return is_any(crate, {"std", "core", "alloc", "hashbrown", "std_detect", "panic_unwind"});
}

/// The crate that a path starts with; empty for a primitive type or a type parameter.
std::string_view crate_of(std::string_view path) {
  while (starts_with_any(path, {"&", "*", "[", "(", "<", "mut ", "const ", "dyn "})) {
    path.remove_prefix(is_word_character(path[0]) ? path.find(' ') + 1 : 1);
  }
  const std::size_t length = std::ranges::find_if_not(path, is_word_character) - path.begin();
  return path.substr(length).starts_with("::") ? path.substr(0, length) : "";
}

/// The trait of `<Type as Trait>::method`; empty for `<Type>::method`.
std::string_view trait_of(std::string_view name) {
  const std::string_view inside = name.substr(0, group_length(name)).substr(1);
  for (std::size_t at = 0; at < inside.size(); at += group_length(inside.substr(at))) {
    if (inside.substr(at).starts_with(" as ")) return inside.substr(at + 4);
  }
  return {};
}

/// A v0 symbol starts with the crate that holds the code. Its demangled form does not always:
/// `<app::Row as alloc::string::ToString>::to_string` is the standard library's.
std::string_view defining_crate(std::string_view symbol) {
  if (!symbol.starts_with("_R")) return {};
  symbol.remove_prefix(2);
  const auto skip_disambiguator = [&] {
    if (symbol.starts_with('s')) symbol.remove_prefix(symbol.find('_') + 1);
  };
  while (symbol.size() > 2 && starts_with_any(symbol, {"N", "I", "M", "X"})) {
    symbol.remove_prefix(symbol[0] == 'N' ? 2 : 1);
    skip_disambiguator();
  }
  if (!symbol.starts_with('C')) return {};
  symbol.remove_prefix(1);
  skip_disambiguator();
  std::size_t length = 0;
  for (; !symbol.empty() && symbol[0] >= '0' && symbol[0] <= '9'; symbol.remove_prefix(1)) {
    length = length * 10 + (symbol[0] - '0');
  }
  return symbol.substr(0, length);
}

bool is_rust_library_name(std::string_view name, std::string_view symbol) {
  if (const std::string_view crate = defining_crate(symbol); !crate.empty()) {
    return is_rust_library_crate(crate);
  }
  const std::string_view crate = crate_of(name);
  if (!name.starts_with('<')) return is_rust_library_crate(crate);
  if (name.find(">::") == kNone) return false;
  const std::string_view trait_crate = crate_of(trait_of(name));
  // `_RNY` is a trait's own default method, whatever type it serves.
  const bool is_library_type =
      crate.empty() || is_rust_library_crate(crate) || symbol.find("NvY") < 8;
  return is_library_type && (trait_crate.empty() || is_rust_library_crate(trait_crate));
}

bool is_in_standard_crate(std::string_view file) {
  return contains_any(file, {"library/std/src/", "library/core/src/", "library/alloc/src/"});
}

/// With the crates that the standard ones depend on.
bool is_rust_library_file(std::string_view file) {
  return starts_with_any(file, {"/rustc/", "/rust/deps/", "/usr/src/rustc-"}) ||
         is_in_standard_crate(file) || file.find("/hashbrown-") != kNone;
}

bool is_system_header(std::string_view file) {
  return contains_any(file, {"/include/c++/", "/include/g++-v"}) ||
         (file.find("/usr/include/") != kNone && file.find("/bits/") != kNone);
}

}  // namespace

bool is_runtime_module(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (name.find(".so") == kNone) return name == "[vdso]";
  // Old versions of glibc have names such as libc-2.31.so.
  const std::string_view stem = name.substr(0, std::min(name.find(".so"), name.find("-2.")));
  return is_any(stem, {"libc", "libm", "libdl", "librt", "libpthread", "libresolv", "ld", "ld64",
                       "libgcc_s", "libstdc++", "libc++", "libc++abi"}) ||
         starts_with_any(
             name, {"ld-linux", "linux-vdso", "libnss_", "libstd-", "libjemalloc", "libmimalloc",
                    "libtcmalloc", "libpeakmark-probe", "libOpenCL", "libcuda.", "libcudart"});
}

std::string_view qualified_name(std::string_view function) {
  return qualified_name_of(function).text;
}

Function::Function(std::string readable, std::string_view symbol) : name(std::move(readable)) {
  const auto [qualified, last_part] = qualified_name_of(name);
  allocator_name_ = AllocatorName(without_scope(qualified), last_part);
  const bool is_rust_allocator =
      qualified.starts_with('<') &&
      trait_of(qualified).starts_with("core::alloc::global::GlobalAlloc");
  if (last_part.starts_with("operator new") || is_rust_allocator ||
      is_allocator_or_libc(qualified)) {
    kind_ = Kind::allocator_or_libc;
  } else if (last_part.empty() && is_rust_library_name(qualified, symbol)) {
    kind_ = Kind::rust_library;
  } else if (is_customisation(qualified)) {
    kind_ = Kind::cpp_customisation;
  } else if (starts_with_any(qualified, {"std::", "__gnu_cxx::", "__cxxabiv1::", "__pstl::"})) {
    kind_ = Kind::cpp_library;
  } else if (!symbol.empty() && symbol != name) {
    kind_ = Kind::mangled_outside_library;
  }
}

bool Function::is_runtime(std::string_view file, bool is_inlined,
                          const std::optional<Signature>& types) const {
  return is_standard(file, is_inlined) || allocator_name_.is_wrapper(types);
}

bool Function::is_allocator(std::string_view file, bool is_inlined) const {
  return allocator_name_.speaks_of_allocating() && !is_standard(file, is_inlined);
}

bool Function::is_standard(std::string_view file, bool is_inlined) const {
  if (kind_ == Kind::allocator_or_libc || kind_ == Kind::cpp_library) return true;
  if (file.empty()) return kind_ == Kind::rust_library;
  if (file.ends_with(".rs")) {
    // The user's function has a line of the library's where it uses one of its macros.
    if (kind_ == Kind::mangled_outside_library && is_in_standard_crate(file)) return false;
    return is_rust_library_file(file);
  }
  // Line tables alone give an inlined function a bare name, so only its file can tell.
  return is_system_header(file) && (is_inlined || kind_ == Kind::cpp_customisation);
}

bool is_runtime_frame(const Frame& frame) {
  return is_runtime_module(frame.module) ||
         Function(frame.function, "").is_runtime(frame.file, frame.is_inlined);
}

}  // namespace peakmark
