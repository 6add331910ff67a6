#include "metadata.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <stdexcept>
#include <vector>

#include "common/file.hpp"
#include "data_type.hpp"

namespace peakmark::chunks {
namespace {

/// Far above any real array, and low enough that sums of a few sizes cannot overflow.
constexpr std::uint64_t kMaxBytes = std::uint64_t{1} << 60;

[[noreturn]] void refuse(const std::string& reason) { throw std::runtime_error(reason); }

/// Attributes are dropped as they are read: they can be larger than the memory limit.
json parse_without_attributes(const fs::path& folder) {
  std::ifstream file(folder / "zarr.json");
  if (!file) {
    const std::string cause = std::strerror(errno);
    if (fs::exists(folder / ".zarray")) refuse("it is Zarr v2. Save it with zarr_format=3.");
    refuse("its zarr.json cannot be opened (" + cause + "). Name the array's own folder.");
  }
  return json::parse(file, [](int depth, json::parse_event_t event, const json& parsed) {
    if (depth > 256) refuse("its zarr.json is nested more than 256 deep.");
    return depth != 1 || event != json::parse_event_t::key || parsed != "attributes";
  });
}

void require_plain_array(const json& document) {
  if (document.at("zarr_format") != 3) refuse("it is not Zarr v3. Save it with zarr_format=3.");
  if (document.at("node_type") != "array") refuse("it is a group. Name one of its arrays.");
  if (!document.value("storage_transformers", json()).empty()) {
    refuse("storage transformers are not supported. Save it without them.");
  }
  const std::set<std::string> known = {
      "zarr_format",        "node_type",  "shape",  "data_type",       "chunk_grid",
      "chunk_key_encoding", "fill_value", "codecs", "dimension_names", "storage_transformers"};
  for (const auto& [key, value] : document.items()) {
    if (known.contains(key) || (value.is_object() && !value.value("must_understand", true))) {
      continue;
    }
    refuse("the extension '" + key + "' is not supported. Save it without that.");
  }
}

void read_codecs(const json& codecs, Array& array) {
  std::string names;
  for (const json& codec : codecs) names += (names.empty() ? "" : ", ") + extension_name(codec);
  if (names != "bytes" && names != "bytes, zstd") {
    refuse("its codecs [" + names + "] are not supported, only [bytes] and [bytes, zstd]. " +
           "Save it with no shards or filters, and with zstd or no compressor.");
  }
  const std::string endian = configuration_of(codecs.at(0)).value("endian", "little");
  if (endian != "little" && endian != "big") refuse("its byte order '" + endian + "' is unknown.");
  array.is_big_endian = endian == "big";
  array.is_zstd = codecs.size() == 2;
}

void read_key_encoding(const json& encoding, Array& array) {
  const std::string name = extension_name(encoding);
  array.has_v2_keys = name == "v2";
  const std::string separator =
      configuration_of(encoding).value("separator", array.has_v2_keys ? "." : "/");
  if ((name != "default" && name != "v2") || (separator != "." && separator != "/")) {
    refuse("its chunk key encoding " + encoding.dump() + " is not supported. Use default or v2.");
  }
  array.key_separator = separator.front();
}

Index read_extent(const json& list, std::uint64_t least, std::uint64_t item_bytes) {
  if (!list.is_array() || list.size() > kMaxRank) refuse("a shape must list at most 64 lengths.");
  Index extent{1};
  std::uint64_t bytes = item_bytes;
  for (std::size_t axis = 0; axis < list.size(); ++axis) {
    if (!list[axis].is_number_unsigned() || list[axis] < least) {
      refuse("the shape " + list.dump() + " is not valid.");
    }
    extent[axis] = list[axis];
    const std::uint64_t length = std::max<std::uint64_t>(extent[axis], 1);
    if (length > kMaxBytes / bytes) refuse("the shape " + list.dump() + " holds over 1 EiB.");
    bytes *= length;
  }
  return extent;
}

void read_grid(const json& shape, const json& chunk_grid, Array& array) {
  if (extension_name(chunk_grid) != "regular") refuse("only a regular chunk grid is supported.");
  const json& chunk_shape = chunk_grid.at("configuration").at("chunk_shape");
  if (chunk_shape.size() != shape.size()) refuse("its shape and its chunks differ in rank.");
  array.is_scalar = shape.empty();
  array.grid.rank = std::max<std::size_t>(shape.size(), 1);
  array.grid.shape = read_extent(shape, 0, array.grid.item_bytes);
  array.grid.chunk_shape = read_extent(chunk_shape, 1, array.grid.item_bytes);
}

Array read_array(const fs::path& folder) {
  const json document = parse_without_attributes(folder);
  require_plain_array(document);

  Array array{.folder = folder};
  read_codecs(document.at("codecs"), array);
  read_key_encoding(document.at("chunk_key_encoding"), array);
  const json& data_type = document.at("data_type");
  array.grid.item_bytes = item_bytes_of(data_type);
  array.fill_bytes = encode_fill_value(data_type, document.at("fill_value"), array.is_big_endian);
  read_grid(document.at("shape"), document.at("chunk_grid"), array);

  json element;
  for (const char* const key : {"data_type", "fill_value", "dimension_names"}) {
    if (document.contains(key)) element[key] = document[key];
  }
  array.element_json = element.dump();
  return array;
}

json extension(const char* name, const json& configuration) {
  return {{"name", name}, {"configuration", configuration}};
}

}  // namespace

Array read_metadata(const fs::path& folder) {
  const std::string fault = "Cannot read the Zarr array " + folder.string() + ": ";
  try {
    return read_array(folder);
  } catch (const json::exception& error) {
    refuse(fault + "its zarr.json is not valid: " + error.what());
  } catch (const std::runtime_error& error) {
    refuse(fault + error.what());
  }
}

void write_metadata(const Array& array) {
  const auto list = [&](const Index& extent) {
    return std::vector(extent.begin(), extent.begin() + (array.is_scalar ? 0 : array.grid.rank));
  };
  json document = json::parse(array.element_json);
  document["zarr_format"] = 3;
  document["node_type"] = "array";
  document["shape"] = list(array.grid.shape);
  document["chunk_grid"] = extension("regular", {{"chunk_shape", list(array.grid.chunk_shape)}});
  document["chunk_key_encoding"] = extension(array.has_v2_keys ? "v2" : "default",
                                             {{"separator", std::string(1, array.key_separator)}});
  json& codecs = document["codecs"];
  codecs.push_back(extension("bytes", {{"endian", array.is_big_endian ? "big" : "little"}}));
  if (array.is_zstd) {
    codecs.push_back(extension("zstd", {{"level", kZstdLevel}, {"checksum", false}}));
  }
  write_file(array.folder / "zarr.json", document.dump(2) + "\n");
}

}  // namespace peakmark::chunks
