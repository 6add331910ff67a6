// NumPy's .npy format, version 1.0.
#pragma once

#include <algorithm>
#include <bit>
#include <peakmark/scenario.hpp>
#include <string>

#include "array.hpp"
#include "common/file.hpp"

namespace peakmark::npy {

inline constexpr std::uint64_t kBlockElements = (std::uint64_t{1} << 20) / sizeof(double);

inline std::string header_of(const Array& array) {
  constexpr std::size_t kPreambleBytes = 10;
  constexpr std::size_t kAlignment = 64;
  const std::string side = std::to_string(kSide);
  std::string fields = "{'descr': '";
  fields += std::endian::native == std::endian::little ? "<f8" : ">f8";
  fields += "', 'fortran_order': ";
  fields += array.layout == Layout::kFortran ? "True" : "False";
  fields += ", 'shape': (" + std::to_string(array.planes) + ", " + side + ", " + side + "), }";
  fields.append(kAlignment - 1 - (kPreambleBytes + fields.size()) % kAlignment, ' ');
  fields += '\n';

  std::string header = "\x93NUMPY";
  header += {1, 0, static_cast<char>(fields.size() % 256), static_cast<char>(fields.size() / 256)};
  return header + fields;
}

template <typename Use>
void for_each_block(const Array& array, std::uint64_t block_elements, const Use& use) {
  const auto block = std::make_unique_for_overwrite<double[]>(block_elements);
  for (std::uint64_t first = 0; first < array.size; first += block_elements) {
    use(first, std::span(block.get(), std::min(block_elements, array.size - first)));
  }
}

/// A buffered save gathers the whole array into a second copy, and writes that. A streamed one
/// writes contiguous memory as it is, and gathers a strided array one block at a time.
inline void save(const Array& array, const fs::path& path, bool is_buffered) {
  File file = File::create(path);
  file.write(header_of(array));
  if (is_buffered || array.layout == Layout::kStrided) {
    const std::uint64_t elements = is_buffered ? array.size : std::min(kBlockElements, array.size);
    for_each_block(array, elements, [&](std::uint64_t first, std::span<double> block) {
      array.gather(first, block);
      file.write(block);
    });
  } else {
    file.write(std::span(array.memory.get(), array.size));
  }
  file.close();
}

/// Reads the file one block at a time, and fails the case unless each element has its value.
inline void check_saved(const Array& array, const fs::path& path) {
  const std::string expected_header = header_of(array);
  check(fs::file_size(path) == expected_header.size() + array.planes * kPlaneBytes,
        path.string() + " has the wrong size.");
  File file = File::open(path);
  std::string header(expected_header.size(), '\0');
  file.read(header);
  bool is_right = header == expected_header;

  const bool is_fortran = array.layout == Layout::kFortran;
  // A small block, so that the check does not set the peak.
  for_each_block(array, kBlockElements / 16, [&](std::uint64_t position, std::span<double> block) {
    file.read(block);
    for (const double element : block) {
      const std::uint64_t value = is_fortran ? fortran_value(array.planes, position) : position;
      is_right = is_right && element == static_cast<double>(value);
      ++position;
    }
  });
  check(is_right, path.string() + " does not hold the array.");
}

}  // namespace peakmark::npy
