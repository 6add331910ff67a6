#include "capture/records/recorded.hpp"

#include <array>
#include <fstream>

#include "base/proc_files.hpp"

namespace peakmark {
namespace {

/// Goes before each record in a pack.
struct PackHead {
  std::int64_t pid;
  std::int64_t start_ns;
  std::int64_t end_ns;
  std::uint64_t bytes;
};

bool is_time(std::int64_t time_ns) { return time_ns >= 0 && time_ns < kMostRecordedValue; }

}  // namespace

void Recorded::add(std::istream& file, ImageId id, std::int64_t end_ns) {
  if (id.pid <= 0 || !is_time(id.start_ns) || !is_time(end_ns) || ids_.contains(id)) return;
  std::optional<Image> found = read_image(file);
  ids_.insert(id);
  Image& image = images.emplace_back(found ? std::move(*found) : Image{.is_damaged = true});
  image.header.pid = id.pid;
  image.header.start_ns = id.start_ns;
  image.at_end.wall_ns = std::max(end_ns, id.start_ns);
  std::string text = std::exchange(image.enciphered_command, {});
  if (key_) record::encipher(text, *key_, id.pid, id.start_ns);
  image.command = split_command(key_ ? text : image.program);
  calls.absorb(image);
}

void Recorded::add_record(const std::filesystem::path& file, ImageId id, std::int64_t end_ns) {
  std::ifstream bytes(file, std::ios::binary);
  add(bytes, id, end_ns);
}

void Recorded::add_pack(const std::filesystem::path& pack) {
  std::error_code ignored;
  const std::uintmax_t pack_bytes = std::filesystem::file_size(pack, ignored);
  std::ifstream file(pack, std::ios::binary);
  std::uint64_t at = 0;
  // A kill may have cut the last one short. Its own file is then still there.
  for (PackHead head{}; read_exactly(file, &head, sizeof head);) {
    at += sizeof head;
    if (head.bytes > pack_bytes - at) return;
    add(file, {static_cast<int>(head.pid), head.start_ns}, head.end_ns);
    file.seekg(static_cast<std::streamoff>(at += head.bytes));
  }
}

bool add_to_pack(const Descriptor& pack, const Descriptor& record, ImageId id,
                 std::int64_t end_ns) {
  record::Header header{};
  if (pread(record.get(), &header, sizeof header, 0) != sizeof header) header = {};
  const bool is_sound = header.used_bytes >= sizeof header &&
                        std::cmp_less_equal(header.used_bytes, header.residency.record_bytes) &&
                        header.residency.record_bytes <= lseek(record.get(), 0, SEEK_END);
  const PackHead head{id.pid, id.start_ns, end_ns, is_sound ? header.used_bytes : sizeof header};
  if (!is_sound) header.magic = 0;

  const off_t start = lseek(pack.get(), 0, SEEK_END);
  const auto put = [&](const void* bytes, std::size_t count) {
    return std::cmp_equal(write(pack.get(), bytes, count), count);
  };
  bool is_whole = put(&head, sizeof head) && put(&header, sizeof header);
  std::array<char, 64 << 10> piece;
  for (std::uint64_t at = sizeof header; is_whole && at < head.bytes; at += piece.size()) {
    const std::size_t count = std::min(piece.size(), head.bytes - at);
    is_whole =
        std::cmp_equal(pread(record.get(), piece.data(), count, static_cast<off_t>(at)), count) &&
        put(piece.data(), count);
  }
  if (!is_whole) std::ignore = ftruncate(pack.get(), start);
  return is_whole;
}

}  // namespace peakmark
