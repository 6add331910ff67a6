#include "probe/ledger/extents.hpp"

#include "probe/base/record_file.hpp"

namespace peakmark::probe {

record::Extent& ExtentList::slot(std::uint32_t handle) const {
  return chunks_[(handle - 1) / record::Extents::kCount]
      ->of[(handle - 1) % record::Extents::kCount];
}

std::uint32_t ExtentList::new_handle() {
  if (first_unused_ != 0 && first_unused_ <= count_) {
    const std::uint32_t handle = first_unused_;
    first_unused_ = slot(handle).site;
    return handle;
  }
  const std::size_t index = count_ / record::Extents::kCount;
  if (chunks_[index] == nullptr) {
    if (!chunks_.make_room_for(index)) return 0;
    chunks_.set(index, record_file.append<record::Extents>([](record::Extents&) {}));
  }
  return chunks_[index] == nullptr ? 0 : ++count_;
}

std::uint32_t ExtentList::add(const record::Extent& extent) {
  const Locked locked(lock_);
  const std::uint32_t handle = new_handle();
  if (handle == 0) {
    record_file.set_flag(record::kStacksLost);
    return 0;
  }
  record::Extent& listed = slot(handle);
  listed = {.address = extent.address, .bytes = 0, .site = extent.site, .memory = extent.memory};
  store(listed.bytes, extent.bytes);
  return handle;
}

void ExtentList::remove(std::uint32_t handle) {
  const Locked locked(lock_);
  record::Extent& listed = slot(handle);
  store(listed.bytes, 0);
  listed.site = first_unused_;
  first_unused_ = handle;
}

}  // namespace peakmark::probe
