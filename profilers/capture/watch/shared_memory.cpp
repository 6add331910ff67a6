#include "capture/watch/shared_memory.hpp"

#include "capture/watch/page_map.hpp"
#include "capture/watch/peak_pacer.hpp"
#include "parsers/proc_text.hpp"

namespace peakmark {
namespace {

using Object = SharedMemory::Object;

constexpr std::int64_t kLeastChangeBytes = 256 << 10;

/// To anything but a disk, by the process and all that it has waited for.
std::int64_t written_bytes_of(int pid) {
  const std::string io = read_proc_file(pid, "io");
  return as_bytes(number_after("wchar:", io).value_or(0) -
                  number_after("\nwrite_bytes:", io).value_or(0));
}

std::int64_t bytes_of(const SharedMemory::PageSet& pages) {
  std::size_t count = 0;
  for (const auto& [number, entry] : pages) count += entry.count();
  return static_cast<std::int64_t>(count) * getpagesize();
}

void add_all(const SharedMemory::PageSet& pages, SharedMemory::PageSet& all) {
  for (const auto& [number, entry] : pages) all[number] |= entry;
}

/// Returns how many bytes of the area this process has mapped in.
std::int64_t add_pages(const MemoryArea& area, PageMap& map, SharedMemory::PageSet& pages) {
  constexpr std::uint64_t kPerEntry = SharedMemory::PageSet::mapped_type().size();
  std::uint64_t page = area.offset / getpagesize();
  std::int64_t found_bytes = 0;
  auto entry = pages.end();
  map.walk(area.begin, area.end, area.end, [&](PageMap::Page kind, std::int64_t bytes) {
    if (kind == PageMap::Page::of_file) {
      if (entry == pages.end() || entry->first != page / kPerEntry)
        entry = pages.try_emplace(page / kPerEntry).first;
      entry->second.set(page % kPerEntry);
      found_bytes += bytes;
    }
    ++page;
  });
  return found_bytes;
}

std::int64_t total_of(const std::map<FileId, Object>& objects, std::int64_t Object::*amount,
                      bool has_file) {
  std::int64_t bytes = 0;
  for (const auto& [id, object] : objects)
    bytes += object.has_file == has_file ? object.*amount : 0;
  return bytes;
}

}  // namespace

SharedMemory::SharedMemory(const RecordFolder& records) : records_(records) {
  // Every pass pays for this, so a crowded tmpfs is left to an estimate.
  constexpr std::int64_t kMostEntries = 1000;
  tmpfs_.for_each_file(kMostEntries,
                       [&](const TmpfsFile& file) { bytes_at_start_[file.id] = file.bytes; });
}

/// `is_held` says that the job has it open or mapped for writing.
void SharedMemory::add_file(const TmpfsFile& file, bool is_held, Objects& found) {
  std::optional<std::int64_t> earlier;
  for (const Objects* objects : {&objects_, &found}) {
    if (const auto known = objects->find(file.id); known != objects->end())
      earlier = known->second.earlier_bytes;
  }
  const bool has_changed = file.change_ns >= start_ns_;
  if (records_.has_path(file.name) || !(earlier || is_held || (has_changed && file.is_users)))
    return;
  if (is_held && !earlier) {
    const std::int64_t just_gained =
        has_changed ? as_bytes(machine_rise_ - machine_rise_at_scan_) : 0;
    earlier = file.birth_ns >= start_ns_ ? 0 : as_bytes(file.bytes - just_gained);
    if (const auto listed = bytes_at_start_.find(file.id); listed != bytes_at_start_.end())
      earlier = listed->second;
  }
  if (earlier) earlier = std::min(*earlier, file.bytes);
  const std::int64_t sure = file.bytes - earlier.value_or(file.bytes);
  const auto before = objects_.find(file.id);
  // A log that is always open says nothing of where the job's writes go.
  const bool is_busy =
      before == objects_.end() ? has_changed : sure > before->second.bytes + kLeastChangeBytes;
  if (is_held && is_busy) credit_.note_file_open_for_writing();
  found[file.id] = {file.name, sure, has_changed ? file.bytes - sure : 0, earlier};
}

void SharedMemory::add_mappings(const Running& process, Objects& found) {
  PageMap map(process.memory.thread_id);
  // A reservation may be terabytes. Those that cannot be walked share what is not found elsewhere.
  std::int64_t affordable_bytes = (std::int64_t{1} << 30) + 8 * process.memory.shmem_bytes;
  std::int64_t unfound_bytes = std::min(process.memory.shmem_bytes, process.file_bytes);
  Object* unwalked = nullptr;
  for (const MemoryArea& area :
       parse_memory_areas(read_proc_file(process.memory.thread_id, "maps"))) {
    if (area.kind != MemoryArea::Kind::shared || records_.has_path(area.name) ||
        !tmpfs_.is_in_memory(area.file.device, process.pid)) {
      continue;
    }
    const auto size = static_cast<std::int64_t>(area.end - area.begin);
    const std::optional<TmpfsFile> file = tmpfs_.file_at(area.name, process.pid);
    if (file && file->id == area.file) add_file(*file, area.is_writable, found);
    const auto seen = found.find(area.file);
    const auto known = objects_.find(area.file);
    if (file || (seen != found.end() && seen->second.has_file) ||
        (!area.is_writable && known == objects_.end())) {
      unfound_bytes -= seen != found.end() ? std::min(size, seen->second.bytes) : size;
      continue;
    }
    Object& object =
        found.try_emplace(area.file, Object{.name = area.name, .has_file = false}).first->second;
    if (size > affordable_bytes) {
      unwalked = &object;
    } else if (PageSet& pages = object.mapped[process.pid]; process.memory.shmem_bytes != 0) {
      affordable_bytes -= size;
      unfound_bytes -= add_pages(area, map, pages);
    }
  }
  if (unwalked == nullptr) return;
  unwalked->bytes = std::max(unwalked->bytes, unfound_bytes);
  unwalked->unsure_bytes += as_bytes(unfound_bytes);
}

void SharedMemory::count_unsure(Objects& found) {
  for (auto& [id, object] : found) {
    if (object.has_file) continue;
    std::int64_t most = object.unsure_bytes;
    if (const auto known = objects_.find(id); known != objects_.end()) {
      Object& before = known->second;
      object.left_behind = std::move(before.left_behind);
      for (const auto& [pid, pages] : before.mapped) {
        if (!object.mapped.contains(pid)) add_all(pages, object.left_behind);
      }
      object.closed_bytes = before.has_file ? before.bytes : before.closed_bytes;
      most = std::max(most, object.closed_bytes);
    }
    PageSet all;
    for (const auto& [pid, pages] : object.mapped) add_all(pages, all);
    object.bytes = std::max(object.bytes, bytes_of(all));
    add_all(object.left_behind, all);
    if (!may_remove_pages_) object.bytes = std::max(object.bytes, bytes_of(all));
    object.unsure_bytes = as_bytes(std::max(most, bytes_of(all)) - object.bytes);
  }
  const auto count_up_to = [&](std::int64_t left, bool has_file) {
    for (auto& [id, object] : found) {
      const std::int64_t bytes =
          object.has_file == has_file ? std::clamp<std::int64_t>(left, 0, object.unsure_bytes) : 0;
      object.bytes += bytes;
      left -= bytes;
    }
  };
  count_up_to(credit_.bytes() - total_of(found, &Object::bytes, true), true);
  bytes_ = total_of(found, &Object::bytes, true);
  count_up_to(machine_rise_ - bytes_ - total_of(found, &Object::bytes, false), false);
  bytes_ += total_of(found, &Object::bytes, false);
}

void SharedMemory::scan(std::span<const Running> running) {
  Objects found;
  for (const Running& process : running) {
    for (const auto& [file, is_writable] : tmpfs_.open_files_of(process.pid))
      add_file(file, is_writable, found);
  }
  bool was_one_moved = false;
  bool has_mappings = false;
  for (const auto& [id, object] : objects_) {
    if (found.contains(id)) continue;
    const std::optional<TmpfsFile> file = tmpfs_.file_at(object.name, getpid());
    if (file) add_file(*file, false, found);
    // With no name left, it may still be mapped.
    has_mappings |= !file;
    was_one_moved |= !file && object.has_file && !object.name.ends_with(" (deleted)");
  }
  for (const Running& process : running) {
    if (has_mappings || process.memory.shmem_bytes != 0) add_mappings(process, found);
  }
  const auto known_bytes = [&] {
    return total_of(found, &Object::bytes, true) + total_of(found, &Object::unsure_bytes, true);
  };
  if ((was_one_moved || credit_.bytes() > known_bytes() + kLeastChangeBytes) &&
      (running.empty() || search_pacer_.is_due())) {
    search_pacer_.run([&] {
      constexpr std::int64_t kMostEntries = 100'000;
      tmpfs_.for_each_file(kMostEntries, [&](const TmpfsFile& file) {
        if (!found.contains(file.id)) add_file(file, false, found);
      });
    });
    credit_.limit_to(known_bytes());
  }
  count_unsure(found);
  objects_ = std::move(found);
}

std::int64_t SharedMemory::update(std::span<const Running> running,
                                  std::int64_t ended_written_bytes,
                                  const std::optional<MachineCounters>& machine) {
  const bool is_known = machine && machine_at_start_;
  if (is_known) machine_rise_ = machine->shmem_bytes - machine_at_start_->shmem_bytes;
  for (const auto& [id, live] : records_.live()) {
    has_removed_pages_ |= (live.header->flags & record::kRemovedPages) != 0;
  }
  may_remove_pages_ = has_removed_pages_ || records_.live().empty();
  std::int64_t mapped_bytes = 0;
  std::int64_t written_bytes = ended_written_bytes;
  for (const Running& process : running) {
    mapped_bytes += process.memory.shmem_bytes;
    written_bytes += written_bytes_of(process.pid);
  }
  credit_.update(written_bytes, machine_rise_);

  // While the machine's shared memory stays as it was, a job that has none has gained none.
  const std::int64_t change = machine_rise_ - machine_rise_at_scan_;
  const bool has_changed = std::abs(change) + credit_.bytes() - credit_at_scan_ > kLeastChangeBytes;
  const bool is_stale = (!is_known || bytes_ + mapped_bytes > kLeastChangeBytes) &&
                        (running.empty() || now_ns() > scan_ns_ + kSecondNs / 4);
  // While the job maps new pages, past the most that it has had, it is worth more of the time.
  const std::int64_t likely_bytes = bytes_ + std::min(change, mapped_bytes - mapped_bytes_at_scan_);
  const bool is_growing = likely_bytes > highest_bytes_ + highest_bytes_ / 100 + kLeastChangeBytes;
  Pacer& pacer = is_growing ? growth_pacer_ : scan_pacer_;
  if (std::exchange(is_afresh_, false)) {
    highest_bytes_ = 0;
    for (Pacer* one : {&growth_pacer_, &scan_pacer_, &search_pacer_}) one->forgive();
  } else if ((!has_changed && !is_stale) || (!running.empty() && !pacer.is_due())) {
    return as_bytes(bytes_ + std::min<std::int64_t>(change, 0));
  }
  pacer.run([&] { scan(running); });
  machine_rise_at_scan_ = machine_rise_;
  mapped_bytes_at_scan_ = mapped_bytes;
  credit_at_scan_ = credit_.bytes();
  scan_ns_ = now_ns();
  if (is_clear_rise(highest_bytes_, bytes_)) scan_pacer_.forgive();
  highest_bytes_ = std::max(highest_bytes_, bytes_);
  return bytes_;
}

}  // namespace peakmark
