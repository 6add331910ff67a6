// HDF5, through its C API. It is in a module that is loaded on demand, because it brings dozens of
// shared libraries whose memory would otherwise be charged to the native reader too.

#include <hdf5.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "reader.hpp"

namespace peakmark::dataset {
namespace {

/// HDF5 has already printed the cause of a failure.
template <typename Result>
Result checked(Result result) {
  if (result < 0) throw std::runtime_error("HDF5 failed. The lines above say why.");
  return result;
}

/// Owns an identifier of any kind.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  ~Handle() { H5Idec_ref(id_); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

constexpr int kRank = 4;

std::array<hsize_t, kRank> extent_of(std::uint64_t images) {
  return {images, kSide, kSide, kChannels};
}

/// Reads or writes consecutive images.
template <typename Call>
void transfer(const Call& call, hid_t images, std::uint64_t first, Bytes pixels) {
  const std::array<hsize_t, kRank> start = {first};
  const auto extent = extent_of(pixels.size() / kImageBytes);
  const Handle in_memory(H5Screate_simple(kRank, extent.data(), nullptr));
  const Handle in_file(H5Dget_space(images));
  checked(
      H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, extent.data(), nullptr));
  checked(call(images, H5T_NATIVE_UINT8, in_memory, in_file, H5P_DEFAULT, pixels.data()));
}

hid_t open_images(hid_t file, const Shape& shape, std::uint64_t cache_bytes) {
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  // Chunks that share a slot evict each other, so each gets its own and only bytes limit the cache.
  const std::size_t slots = cache_bytes == 0 ? 0 : shape.chunk_count();
  checked(H5Pset_chunk_cache(access, slots, cache_bytes, H5D_CHUNK_CACHE_W0_DEFAULT));
  return H5Dopen2(file, "images", access);
}

/// It suits one thread.
class Hdf5Reader final : public Reader {
 public:
  Hdf5Reader(const fs::path& file, const Shape& shape, std::uint64_t cache_bytes)
      : image_count_(shape.images),
        file_(H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)),
        images_(open_images(file_, shape, cache_bytes)) {}

  std::vector<std::byte> read_labels() override {
    std::vector<std::byte> bytes(image_count_ * kLabelBytes);
    const Handle labels(H5Dopen2(file_, "labels", H5P_DEFAULT));
    checked(H5Dread(labels, H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()));
    return bytes;
  }

  void read(std::span<const std::uint32_t> indices, Bytes pixels, std::size_t /*thread*/) override {
    for (std::size_t first = 0, end = 0; first < indices.size(); first = end) {
      for (end = first + 1; end < indices.size() && indices[end] == indices[end - 1] + 1;) ++end;
      transfer(H5Dread, images_, indices[first],
               pixels.subspan(first * kImageBytes, (end - first) * kImageBytes));
    }
  }

 private:
  std::uint64_t image_count_;
  Handle file_;
  Handle images_;
};

std::string version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  checked(H5get_libversion(&major, &minor, &release));
  return std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(release);
}

void write_file(const fs::path& path, const Shape& shape, const ImageSource& source) {
  const Handle file(H5Fcreate(path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT));
  const auto create = [&](const char* name, std::span<const hsize_t> extent, hid_t layout) {
    const Handle space(H5Screate_simple(static_cast<int>(extent.size()), extent.data(), nullptr));
    return H5Dcreate2(file, name, H5T_NATIVE_UINT8, space, H5P_DEFAULT, layout, H5P_DEFAULT);
  };
  const Handle chunked(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_chunk(chunked, kRank, extent_of(shape.chunk_images).data()));
  const Handle images(create("images", extent_of(shape.images), chunked));
  const Handle labels(
      create("labels", std::array<hsize_t, 2>{shape.images, kLabelBytes}, H5P_DEFAULT));

  std::vector<std::byte> chunk(shape.chunk_bytes());
  std::vector<std::byte> label_bytes(shape.images * kLabelBytes);
  for (std::uint64_t first = 0; first < shape.images; first += shape.chunk_images) {
    const Bytes pixels =
        Bytes(chunk).first(std::min(shape.chunk_images, shape.images - first) * kImageBytes);
    source(first, pixels, Bytes(label_bytes).subspan(first * kLabelBytes));
    transfer(H5Dwrite, images, first, pixels);
  }
  checked(H5Dwrite(labels, H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, label_bytes.data()));
  checked(H5Fflush(file, H5F_SCOPE_LOCAL));  // A failure on closing could not be reported.
}

std::unique_ptr<Reader> open_file(const fs::path& file, const Shape& shape,
                                  const ReadOptions& options) {
  return std::make_unique<Hdf5Reader>(file, shape, options.cache_bytes);
}

}  // namespace

extern "C" const Format peakmark_dataset_hdf5 = {write_file, open_file, version};

}  // namespace peakmark::dataset
