// What the OpenCL layer and the CUDA hook call.
#include "probe/hooks/devices.hpp"

#include "probe/base/proc_text.hpp"
#include "probe/hooks/heap_events.hpp"
#include "probe/ledger/device_ledger.hpp"
#include "probe/linking/loaded_module.hpp"

namespace peakmark::probe {
namespace {

void add_bits(std::uint32_t& word, std::uint32_t bits) {
  __atomic_fetch_or(&word, bits, __ATOMIC_RELAXED);
}

SiteId site_of(const record::DeviceRequest& request, const HookFrame* frame) {
  return settings.has_stacks ? sites.site_of(Scope::thread(), frame, request.memory) : 0;
}

void note_failure(const record::DeviceRequest& request, bool was_refused, const HookFrame* frame) {
  if (request.bytes == 0) return;
  failure_log.add(Scope::thread(), {.bytes = request.bytes,
                                    .site = site_of(request, frame),
                                    .was_refused = was_refused,
                                    .memory = request.memory});
}

}  // namespace

void note_gpu_runtimes() {
  for_each_module([](const LoadedModule& module) {
    std::uint32_t runtimes = record::gpu_runtime_of(module.file_name());
    for (const auto& [function, runtime] : record::kDriverEntryPoints) {
      if (module.find(function) != nullptr) runtimes |= runtime;
    }
    if (runtimes != 0) add_bits(record_file.header().loaded_runtimes, runtimes);
  });
}

void note_mapped_file(int file) {
  std::array<char, 32> path{};
  const long length =
      system_call(SYS_readlinkat, AT_FDCWD, descriptor_path(file).data(), path.data(), path.size());
  if (length > 0 && record::is_accelerator_file({path.data(), static_cast<std::size_t>(length)})) {
    add_bits(record_file.header().loaded_runtimes, record::kDeviceFile);
  }
}

}  // namespace peakmark::probe

namespace peakmark::record {

using namespace probe;

void peakmark_device_runtime(GpuRuntime runtime, bool is_attached) {
  const ProcessScope scope;
  if (is_attached) add_bits(attached_runtimes, runtime);
  if (!scope.is_recording()) return;
  Header& header = record_file.header();
  add_bits(is_attached ? header.attached_runtimes : header.loaded_runtimes, runtime);
}

bool peakmark_device_admit(DeviceRequest& request) {
  const Scope scope;
  if (!scope.is_recording() || device_ledger.admit(request)) return true;
  note_failure(request, true, hook_frame());
  return false;
}

DeviceBlock peakmark_device_gain(DeviceRequest& request) {
  const Scope scope;
  if (!scope.is_recording()) return {};
  return device_ledger.gain(Scope::thread(), request, site_of(request, hook_frame()));
}

void peakmark_device_withdraw(DeviceRequest& request, bool was_out_of_memory) {
  const Scope scope;
  if (!scope.is_recording()) return;
  device_ledger.withdraw(request);
  if (was_out_of_memory) note_failure(request, false, hook_frame());
}

void peakmark_device_lose(const DeviceBlock& block) {
  const Scope scope;
  if (scope.is_recording() && block.bytes != 0) device_ledger.lose(Scope::thread(), block);
}

void peakmark_device_untracked() {
  const ProcessScope scope;
  if (scope.is_recording()) record_file.set_flag(kDeviceLost);
}

}  // namespace peakmark::record
