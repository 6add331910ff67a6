#include "symbols/dwarf_signatures.hpp"

#include <dwarf.h>

#include <string_view>

namespace peakmark {
namespace {

/// A type without its typedefs and qualifiers.
class PlainType {
 public:
  /// That of a function, a parameter, or what a pointer leads to.
  explicit PlainType(Dwarf_Die owner) {
    Dwarf_Attribute attribute;
    if (!dwarf_attr_integrate(&owner, DW_AT_type, &attribute)) return;
    // Peeling gives 1 for `const void`.
    const int peeled = dwarf_formref_die(&attribute, &type_) ? dwarf_peel_type(&type_, &type_) : -1;
    tag_ = peeled == 0 ? dwarf_tag(&type_) : peeled == 1 ? kVoid : DW_TAG_unspecified_type;
  }

  [[nodiscard]] bool is_void() const { return tag_ == kVoid; }
  [[nodiscard]] bool is_pointer() const { return tag_ == DW_TAG_pointer_type; }
  [[nodiscard]] bool is_reference() const {
    return tag_ == DW_TAG_reference_type || tag_ == DW_TAG_rvalue_reference_type;
  }
  [[nodiscard]] PlainType target() const { return PlainType(type_); }

  /// 0 unless it is an integer or a character.
  [[nodiscard]] int integer_bytes() const {
    Dwarf_Die type = type_;
    Dwarf_Attribute attribute;
    Dwarf_Word encoding = 0;
    if (tag_ != DW_TAG_base_type) return 0;
    dwarf_formudata(dwarf_attr(&type, DW_AT_encoding, &attribute), &encoding);
    const bool is_integer = encoding >= DW_ATE_signed && encoding <= DW_ATE_unsigned_char;
    return is_integer ? dwarf_bytesize(&type) : 0;
  }

 private:
  static constexpr int kVoid = 0;

  Dwarf_Die type_{};
  int tag_ = kVoid;
};

void note_given(const PlainType& given, Signature& signature) {
  if (!given.is_pointer()) return;
  signature.gives_pointer = true;
  signature.gives_bytes |= given.target().is_void() || given.target().integer_bytes() == 1;
}

/// A lambda's call and an OpenMP region are artificial too, but their lines are the user's.
bool is_written_by_compiler(Dwarf_Die function) {
  Dwarf_Attribute attribute;
  Dwarf_Word defaulted = DW_DEFAULTED_no;
  dwarf_formudata(dwarf_attr_integrate(&function, DW_AT_defaulted, &attribute), &defaulted);
  const char* const name = dwarf_diename(&function);
  return name != nullptr && !std::string_view(name).starts_with("operator()") &&
         dwarf_hasattr_integrate(&function, DW_AT_object_pointer) &&
         (defaulted != DW_DEFAULTED_no || dwarf_hasattr_integrate(&function, DW_AT_artificial));
}

}  // namespace

bool DwarfSignatures::has_types(Dwarf_Die function) {
  if (dwarf_hasattr_integrate(&function, DW_AT_type)) return true;
  const auto [known, is_new] = has_types_.try_emplace(function.cu, false);
  Dwarf_Die entry;
  if (!is_new || !dwarf_diecu(&function, &entry, nullptr, nullptr) ||
      dwarf_child(&entry, &entry) != 0) {
    return known->second;
  }
  do {
    const int tag = dwarf_tag(&entry);
    known->second =
        tag == DW_TAG_base_type || tag == DW_TAG_pointer_type || tag == DW_TAG_imported_unit;
  } while (!known->second && dwarf_siblingof(&entry, &entry) == 0);
  return known->second;
}

std::optional<Signature> DwarfSignatures::of(Dwarf_Die function) {
  if (!has_types(function)) return std::nullopt;
  Signature signature;
  const PlainType result(function);
  note_given(result, signature);
  signature.returns_void_pointer = result.is_pointer() && result.target().is_void();

  Dwarf_Die child;
  for (int status = dwarf_child(&function, &child); status == 0;
       status = dwarf_siblingof(&child, &child)) {
    if (dwarf_tag(&child) != DW_TAG_formal_parameter) continue;
    const PlainType type(child);
    signature.takes_integer |= type.integer_bytes() >= 4;
    signature.takes_size |= type.integer_bytes() >= 8;
    if (type.is_pointer()) note_given(type.target(), signature);
    if (type.is_reference()) signature.is_implicit_copy = is_written_by_compiler(function);
  }
  return signature;
}

}  // namespace peakmark
