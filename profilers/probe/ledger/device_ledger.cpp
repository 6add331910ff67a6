#include "probe/ledger/device_ledger.hpp"

#include <utility>

#include "probe/base/record_file.hpp"
#include "probe/base/settings.hpp"
#include "probe/ledger/level.hpp"
#include "probe/ledger/tallies.hpp"

namespace peakmark::probe {
namespace {

record::Level& level_of(record::Memory memory) {
  return record_file.header().*record::kLevels[static_cast<std::size_t>(memory)];
}

}  // namespace

record::Device* DeviceLedger::entry_for(const record::DeviceIdentity& identity) {
  const std::uint64_t hash = mix(mix(kHashSeed, identity.runtime), identity.number);
  if (const std::uint32_t number = numbers_.find(hash)) return entries_[number];

  const auto fill = [&](record::Device& device) {
    device = {.runtime = identity.runtime, .shares_host_memory = identity.shares_host_memory};
  };
  const bool has_room =
      count_ < record::kMaxDevices && numbers_.make_room() && entries_.make_room_for(count_ + 1);
  record::Device* const entry =
      has_room ? record_file.append<record::Device>(fill, identity.name.data()) : nullptr;
  if (entry == nullptr) {
    record_file.set_flag(record::kNotesLost);
    return nullptr;
  }
  entries_.set(++count_, entry);
  numbers_.insert(hash, count_);
  return entry;
}

bool DeviceLedger::admit(record::DeviceRequest& request) {
  if (settings.device_limit_bytes == 0 || request.memory != record::Memory::device) return true;
  const Locked locked(lock_);
  const std::int64_t room = settings.device_limit_bytes - record_file.header().device.held_bytes -
                            static_cast<std::int64_t>(promised_bytes_);
  if (request.bytes > static_cast<std::uint64_t>(std::max<std::int64_t>(room, 0))) return false;
  request.promised_bytes = request.bytes;
  promised_bytes_ += request.bytes;
  return true;
}

void DeviceLedger::withdraw(record::DeviceRequest& request) {
  const Locked locked(lock_);
  promised_bytes_ -= std::exchange(request.promised_bytes, 0);
}

record::DeviceBlock DeviceLedger::gain(Thread& thread, record::DeviceRequest& request,
                                       SiteId site) {
  const Locked locked(lock_);
  promised_bytes_ -= std::exchange(request.promised_bytes, 0);
  record::DeviceBlock block{request.memory, static_cast<std::int64_t>(request.bytes), site};
  record::Level& level = level_of(block.memory);
  if (settings.has_stacks) tally_gain(thread, {request.bytes, site}, level.peak_bytes);
  change_level(level, block.bytes);
  if (block.memory != record::Memory::device) return block;

  add_to(record_file.header().device_allocations, 1);
  block.device = entry_for(request.device);
  if (record::Device* const device = block.device) {
    if (request.is_estimate) device->is_estimate = 1;
    device->allocations += 1;
    device->held_bytes += block.bytes;
    raise_to(device->peak_bytes, device->held_bytes);
  }
  return block;
}

void DeviceLedger::lose(Thread& thread, const record::DeviceBlock& block) {
  const Locked locked(lock_);
  record::Level& level = level_of(block.memory);
  const Block tallied{static_cast<std::uint64_t>(block.bytes), block.site};
  if (settings.has_stacks) tally_loss(thread, tallied, level.peak_bytes);
  change_level(level, -block.bytes);
  if (block.device != nullptr) block.device->held_bytes -= block.bytes;
}

std::int64_t DeviceLedger::live_bytes(record::Memory memory) {
  const Locked locked(lock_);
  const std::uint64_t promised = memory == record::Memory::device ? promised_bytes_ : 0;
  return level_of(memory).held_bytes + static_cast<std::int64_t>(promised);
}

DeviceLedger::Peaks DeviceLedger::end_stretch() {
  const Locked locked(lock_);
  record::Header& header = record_file.header();
  return {.device_bytes = probe::end_stretch(header.device).peak_bytes,
          .pinned_bytes = probe::end_stretch(header.pinned).peak_bytes,
          .managed_bytes = probe::end_stretch(header.managed).peak_bytes};
}

}  // namespace peakmark::probe
