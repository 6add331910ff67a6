// A graph's memory nodes, captured or added, are read when it is instantiated and played through
// at each launch. That is an estimate: the device may take independent nodes in another order.
#include <algorithm>
#include <span>

#include "device/cuda/blocks.hpp"

namespace peakmark::device::cuda {
namespace {

constinit Symbol get_nodes{"cuGraphGetNodes"};
constinit Symbol get_node_type{"cuGraphNodeGetType"};
constinit Symbol get_child_graph{"cuGraphChildGraphNodeGetGraph"};
constinit Symbol get_allocation{"cuGraphMemAllocNodeGetParams"};
constinit Symbol get_freed_address{"cuGraphMemFreeNodeGetParams"};

struct Step {
  Handle address;
  std::uint64_t bytes;  ///< 0 for a free.
  Placement placement;

  [[nodiscard]] std::int64_t device_bytes() const {
    return placement.location.type == Location::kDevice ? static_cast<std::int64_t>(bytes) : 0;
  }
};

/// By executable graph, then in the order of the nodes.
constinit Table<std::pair<Handle, std::uint64_t>, Step> steps;
/// By executable graph and address, only while a launch is sized.
constinit Table<std::pair<Handle, Handle>, std::int64_t> sizes_in_launch;

[[gnu::constructor]] void start_graphs() { reset_in_children<steps, sizes_in_launch>(); }

template <class Visit>
void for_each_step(Handle executable, Visit visit) {
  for (std::uint64_t i = 0; const auto step = steps.find({executable, i}); ++i) visit(*step);
}

void forget(Handle executable) {
  std::uint64_t i = 0;
  while (steps.take({executable, i})) ++i;
}

void read_graph(Handle graph, Handle executable, std::uint64_t& step_count) {
  std::size_t count = 0;
  if (get_nodes(graph, static_cast<Handle*>(nullptr), &count) != kSuccess || count == 0) return;
  const std::size_t list_bytes = count * sizeof(Handle);
  auto* const nodes = static_cast<Handle*>(map_own(list_bytes));
  if (nodes == nullptr) return;
  if (get_nodes(graph, nodes, &count) != kSuccess) count = 0;
  for (const Handle node : std::span(nodes, count)) {
    int type = 0;
    get_node_type(node, &type);
    AllocationNode allocation{};
    Handle target = 0;
    if (type == kAllocationNode && get_allocation(node, &allocation) == kSuccess) {
      steps.put({executable, step_count++},
                {allocation.address, allocation.bytes, allocation.placement});
    } else if (type == kFreeNode && get_freed_address(node, &target) == kSuccess) {
      steps.put({executable, step_count++}, {.address = target});
    } else if (type == kChildGraphNode && get_child_graph(node, &target) == kSuccess) {
      read_graph(target, executable, step_count);
    }
  }
  probe::system_call(SYS_munmap, nodes, list_bytes);
}

Result instantiate(const Call& call, const Handle* executable, Handle graph) {
  const Result result = call();
  if (result != kSuccess) return result;
  forget(*executable);
  std::uint64_t step_count = 0;
  read_graph(graph, *executable, step_count);
  return result;
}

Result update(const Call& call, Handle executable, Handle graph) {
  return instantiate(call, &executable, graph);
}

Result destroy_graph(const Call& call, Handle executable) {
  forget(executable);  // First: once it is gone, another thread may be handed its name.
  return call();
}

/// How far a launch raises device memory, at its highest.
std::uint64_t rise_of(Handle executable) {
  std::int64_t change = 0;
  std::int64_t highest = 0;
  for_each_step(executable, [&](const Step& step) {
    // Each step ends whatever has its address: an earlier node's block, or one that is live now.
    const auto earlier = sizes_in_launch.put({executable, step.address}, step.device_bytes());
    const auto live = blocks.find({Space::address, step.address});
    const bool is_on_device = live && live->block.memory == Memory::device;
    change += step.device_bytes() - earlier.value_or(is_on_device ? live->block.bytes : 0);
    highest = std::max(highest, change);
  });
  for_each_step(executable, [&](const Step& step) {
    sizes_in_launch.take({executable, step.address});
  });
  return highest;
}

Result launch_in_turn(const Call& call, Handle executable) {
  DeviceRequest whole{.bytes = rise_of(executable)};
  return admit_and_call(whole, call, [&] {
    record::peakmark_device_withdraw(whole, false);
    for_each_step(executable, [](const Step& step) {
      if (step.bytes == 0) return drop({Space::address, step.address});
      DeviceRequest request = request_at(step.placement, step.bytes);
      request.is_estimate = true;
      keep({Space::address, step.address}, request, 0);
    });
  });
}

/// Most graphs have no memory nodes, and need not wait for a turn.
Result launch(const Call& call, Handle executable) {
  if (!steps.find({executable, 0})) return call();
  return in_turn(call, [&] { return launch_in_turn(call, executable); });
}

}  // namespace

PEAKMARK_CUDA_HOOK(cuGraphInstantiate, 0, instantiate)
PEAKMARK_CUDA_HOOK(cuGraphInstantiate_v2, 11000, instantiate)
PEAKMARK_CUDA_HOOK(cuGraphInstantiateWithFlags, 0, instantiate)
PEAKMARK_CUDA_HOOK(cuGraphInstantiateWithParams, 0, instantiate)
PEAKMARK_CUDA_HOOK(cuGraphInstantiateWithParams_ptsz, 0, instantiate)
PEAKMARK_CUDA_HOOK(cuGraphExecUpdate, 0, update)
PEAKMARK_CUDA_HOOK(cuGraphExecUpdate_v2, 12000, update)
PEAKMARK_CUDA_HOOK(cuGraphExecDestroy, 0, destroy_graph)
PEAKMARK_CUDA_PLAIN_HOOK(cuGraphLaunch, 0, launch)
PEAKMARK_CUDA_PLAIN_HOOK(cuGraphLaunch_ptsz, 0, launch)

}  // namespace peakmark::device::cuda
