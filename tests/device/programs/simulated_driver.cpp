// A stand-in for libcuda.so.1 with two devices and a ledger of its own. It holds no memory, and
// gives each name out again as soon as it is free, as a real driver does.
#include "simulated_driver.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

namespace {

constexpr int kInvalidValue = 1;
constexpr int kOutOfMemory = 2;
constexpr int kNotSupported = 801;

enum Place { kDevice0, kDevice1, kPinned, kManaged, kBorrowed, kAllDevices, kPlaces };

struct Block {
  int place;
  size_t bytes;
  Id context;
  int references = 1;
};
struct Context {
  int device;
  int users;
};
struct Node {
  Id address;
  size_t bytes;
  int device;
};
struct Mapping {
  Id block;
  size_t bytes;
};

std::recursive_mutex mutex;
#define LOCKED const std::lock_guard locked(mutex)

std::int64_t live[kPlaces], peak[kPlaces], allocations;
std::map<Id, Block> blocks;
std::map<Id, Context> contexts;
std::map<Id, int> pools;
std::map<Id, std::pair<Id, int>> handles;  // The block, and how often the handle is open.
std::map<Id, Mapping> mappings;
std::map<Id, std::vector<Id>> graphs;
std::map<Id, Node> nodes;
std::vector<Id> free_names;
Id last_name = 0;
constexpr Id kPrimary = 100;
std::atomic<int> held_free = 0;

thread_local Id current = 0;
thread_local Id captured_graph = 0;
thread_local Id captured_stream = 0;

Id fresh_name() { return ++last_name << 12; }

Id reused_name() {
  if (free_names.empty()) return fresh_name();
  const Id name = free_names.back();
  free_names.pop_back();
  return name;
}

void count(int place, std::int64_t bytes) {
  peak[place] = std::max(peak[place], live[place] += bytes);
  if (place <= kDevice1) count(kAllDevices, bytes);
}

void add_at(Id name, Block block) {
  blocks[name] = block;
  count(block.place, static_cast<std::int64_t>(block.bytes));
  if (block.place <= kDevice1) ++allocations;
}

int device() { return contexts.contains(current) ? contexts[current].device : 0; }
int place_of(const Properties* wanted) {
  return wanted->location_type == 1 ? wanted->location : kPinned;
}

int add(Id* name, int place, size_t bytes, Id context) {
  LOCKED;
  if (name == nullptr || bytes == 0) return kInvalidValue;
  if (bytes > kDeviceBytes - live[place]) return kOutOfMemory;
  add_at(*name = reused_name(), {place, bytes, context});
  if (held_free == 2) held_free = 0;
  return 0;
}

int remove(Id name) {
  LOCKED;
  const auto found = blocks.find(name);
  if (found == blocks.end()) return kInvalidValue;
  if (--found->second.references > 0) return 0;
  count(found->second.place, -static_cast<std::int64_t>(found->second.bytes));
  blocks.erase(found);
  // Odd names are the program's own addresses, or belong to a graph.
  if (name % 2 == 0) free_names.push_back(name);
  return 0;
}

int empty(Id context) {
  LOCKED;
  std::vector<Id> owned;
  for (const auto& [name, block] : blocks) {
    if (block.context == context) owned.push_back(name);
  }
  for (const Id name : owned) remove(name);
  return 0;
}

int add_node(Node node) {
  LOCKED;
  const Id name = fresh_name();
  nodes[name] = node;
  graphs[captured_graph].push_back(name);
  return 0;
}

int add_in_stream(Id* address, size_t bytes, int place, Id stream) {
  LOCKED;
  if (captured_graph == 0 || stream != captured_stream) return add(address, place, bytes, 0);
  return add_node({*address = fresh_name() + 1, bytes, place});
}

Id per_thread(Id stream) { return stream == 0 ? kThreadStream : stream; }

int open_handle(Id* handle, int place, size_t bytes) {
  LOCKED;
  if (bytes > kDeviceBytes) return kOutOfMemory;
  const Id block = fresh_name() + 1;
  add_at(block, {place, bytes, 0});
  handles[*handle = reused_name()] = {block, 1};
  return 0;
}

size_t element_bytes(int format, unsigned channels) { return (format == 0x20 ? 4 : 1) * channels; }

int not_supported() { return kNotSupported; }

int look_up(std::string_view name, void** address, int version, Id flags, void* caller) {
  if (Dl_info from;
      name == "cuMemAlloc" && std::getenv("TRACE_LOOK_UPS") && dladdr(caller, &from)) {
    std::fprintf(stderr, "cuMemAlloc was looked up by %s\n", from.dli_fname);
  }
  *address = reinterpret_cast<void*>(not_supported);
#define OFFER(symbol, plain_name, since, parameters)                       \
  if (name == #plain_name && version >= (since) &&                         \
      ((flags & 2) != 0 || !std::string_view(#symbol).ends_with("_ptsz"))) \
    *address = reinterpret_cast<void*>(symbol);
  DRIVER_FUNCTIONS(OFFER)
  return 0;
}

}  // namespace

int cuGetProcAddress(const char* name, void** address, int version, Id flags) {
  return look_up(name, address, version, flags, __builtin_return_address(0));
}
int cuGetProcAddress_v2(const char* name, void** address, int version, Id flags, int* status) {
  if (status != nullptr) *status = 0;
  return look_up(name, address, version, flags, __builtin_return_address(0));
}

int cuInit(unsigned) { return 0; }
int cuDriverGetVersion(int* version) { return *version = 99000, 0; }
int cuDeviceGetName(char* name, int room, int) { return std::snprintf(name, room, "Simulated"), 0; }
int cuDeviceGetAttribute(int* value, int, int) { return *value = 0, 0; }
int cuDeviceTotalMem_v2(size_t* bytes, int) { return *bytes = kDeviceBytes, 0; }
int cuMemGetInfo_v2(size_t* free, size_t* total) {
  LOCKED;
  return *free = kDeviceBytes - live[device()], *total = kDeviceBytes, 0;
}

int cuCtxCreate_v2(Id* context, unsigned, int on_device) {
  LOCKED;
  contexts[current = *context = reused_name()] = {on_device, 1};
  return 0;
}
int cuCtxDestroy_v2(Id context) {
  LOCKED;
  if (contexts.erase(context) == 0) return kInvalidValue;
  empty(context);
  free_names.push_back(context);
  return 0;
}
int cuCtxAttach(Id* context, unsigned) {
  LOCKED;
  return ++contexts[*context = current].users, 0;
}
int cuCtxDetach(Id context) {
  LOCKED;
  return --contexts[context].users == 0 ? cuCtxDestroy_v2(context) : 0;
}
int cuCtxGetCurrent(Id* context) { return *context = current, 0; }
int cuCtxSetCurrent(Id context) { return current = context, 0; }
int cuCtxGetDevice(int* on_device) {
  LOCKED;
  return *on_device = device(), 0;
}
int cuDevicePrimaryCtxRetain(Id* context, int on_device) {
  LOCKED;
  Context& primary = contexts[*context = kPrimary + on_device];
  primary = {on_device, primary.users + 1};
  return 0;
}
int cuDevicePrimaryCtxGetState(int on_device, unsigned*, int* is_active) {
  LOCKED;
  return *is_active = contexts[kPrimary + on_device].users > 0, 0;
}
int cuDevicePrimaryCtxRelease_v2(int on_device) {
  LOCKED;
  return --contexts[kPrimary + on_device].users == 0 ? empty(kPrimary + on_device) : 0;
}
int cuDevicePrimaryCtxRelease(int on_device) { return cuDevicePrimaryCtxRelease_v2(on_device); }
int cuDevicePrimaryCtxReset_v2(int on_device) { return empty(kPrimary + on_device); }
int cuDevicePrimaryCtxReset(int on_device) { return empty(kPrimary + on_device); }

int cuMemAlloc_v2(Id* address, size_t bytes) {
  LOCKED;
  return add(address, device(), bytes, current);
}
int cuMemAllocPitch_v2(Id* address, size_t* pitch, size_t width, size_t height, unsigned) {
  *pitch = (width + 511) / 512 * 512;
  return cuMemAlloc_v2(address, *pitch * height);
}
int cuMemAllocManaged(Id* address, size_t bytes, unsigned) {
  return add(address, kManaged, bytes, current);
}
int cuMemFree_v2(Id address) {
  if (int armed = 1; held_free.compare_exchange_strong(armed, 2)) {
    while (held_free == 2) std::this_thread::yield();
  }
  LOCKED;
  const bool is_pinned =
      blocks.contains(address) && blocks[address].place == kPinned && blocks[address].context != 0;
  return is_pinned ? kInvalidValue : remove(address);
}
int cuMemAllocHost_v2(Id* address, size_t bytes) { return add(address, kPinned, bytes, current); }
int cuMemHostAlloc(Id* address, size_t bytes, unsigned) {
  return cuMemAllocHost_v2(address, bytes);
}
int cuMemFreeHost(Id address) { return remove(address); }
int cuMemHostRegister_v2(Id address, size_t bytes, unsigned) {
  LOCKED;
  return add_at(address | 1, {kPinned, bytes, current}), 0;
}
int cuMemHostUnregister(Id address) { return remove(address | 1); }

int cuMemAllocAsync(Id* address, size_t bytes, Id stream) {
  LOCKED;
  return add_in_stream(address, bytes, device(), stream);
}
int cuMemAllocAsync_ptsz(Id* address, size_t bytes, Id stream) {
  return cuMemAllocAsync(address, bytes, per_thread(stream));
}
int cuMemAllocFromPoolAsync(Id* address, size_t bytes, Id pool, Id stream) {
  LOCKED;
  return add_in_stream(address, bytes, pools.at(pool), stream);
}
int cuMemAllocFromPoolAsync_ptsz(Id* address, size_t bytes, Id pool, Id stream) {
  return cuMemAllocFromPoolAsync(address, bytes, pool, per_thread(stream));
}
int cuMemFreeAsync(Id address, Id stream) {
  const bool is_captured = captured_graph != 0 && stream == captured_stream;
  return is_captured ? add_node({address, 0, 0}) : remove(address);
}
int cuMemFreeAsync_ptsz(Id address, Id stream) {
  return cuMemFreeAsync(address, per_thread(stream));
}
int cuMemPoolCreate(Id* pool, const Properties* wanted) {
  LOCKED;
  return pools[*pool = fresh_name()] = place_of(wanted), 0;
}
int cuMemPoolImportPointer(Id* address, Id, void*) { return add(address, kBorrowed, 4096, 0); }

int cuMemCreate(Id* handle, size_t bytes, const Properties* wanted, Id) {
  return open_handle(handle, place_of(wanted), bytes);
}
int cuMemImportFromShareableHandle(Id* handle, void*, int) {
  return open_handle(handle, kBorrowed, 4096);
}
int cuMemRelease(Id handle) {
  LOCKED;
  if (!handles.contains(handle)) return kInvalidValue;
  remove(handles[handle].first);
  if (--handles[handle].second > 0) return 0;
  handles.erase(handle);
  free_names.push_back(handle);
  return 0;
}
int cuMemAddressReserve(Id* address, size_t, size_t, Id, Id) {
  LOCKED;
  return *address = fresh_name() << 32, 0;
}
int cuMemMap(Id address, size_t bytes, size_t, Id handle, Id) {
  LOCKED;
  mappings[address] = {handles.at(handle).first, bytes};
  return ++blocks.at(handles[handle].first).references, 0;
}
int cuMemUnmap(Id address, size_t bytes) {
  LOCKED;
  for (const Id end = address + bytes; address < end;) {
    const Mapping mapping = mappings.at(address);
    mappings.erase(address);
    remove(mapping.block);
    address += mapping.bytes;
  }
  return 0;
}
int cuMemRetainAllocationHandle(Id* handle, Id address) {
  LOCKED;
  const Id block = std::prev(mappings.upper_bound(address))->second.block;
  ++blocks.at(block).references;
  for (auto& [name, open] : handles) {
    if (open.first == block) return *handle = name, ++open.second, 0;
  }
  return handles[*handle = reused_name()] = {block, 1}, 0;
}

int cuArrayCreate_v2(Id* array, const Shape2* shape) {
  return cuMemAlloc_v2(array, shape->width * std::max<size_t>(shape->height, 1) *
                                  element_bytes(shape->format, shape->channels));
}
int cuMipmappedArrayCreate(Id* array, const Shape3* shape, unsigned levels) {
  size_t elements = 0;
  for (unsigned level = 0; level < levels; ++level) {
    const auto side = [level](size_t size) { return std::max<size_t>(size >> level, 1); };
    elements += side(shape->width) * side(shape->height) * side(shape->depth);
  }
  return cuMemAlloc_v2(array, elements * element_bytes(shape->format, shape->channels));
}
int cuArray3DCreate_v2(Id* array, const Shape3* shape) {
  return cuMipmappedArrayCreate(array, shape, 1);
}
int cuArrayDestroy(Id array) { return remove(array); }
int cuMipmappedArrayDestroy(Id array) { return remove(array); }

int cuStreamBeginCapture_v2(Id stream, int) {
  LOCKED;
  captured_stream = stream;
  return graphs[captured_graph = fresh_name()], 0;
}
int cuStreamEndCapture(Id, Id* graph) { return *graph = captured_graph, captured_graph = 0, 0; }
int cuStreamIsCapturing(Id stream, int* status) {
  return *status = captured_graph != 0 && stream == captured_stream, 0;
}
int cuGraphGetNodes(Id graph, Id* list, size_t* size) {
  LOCKED;
  if (list != nullptr) std::ranges::copy(graphs.at(graph), list);
  return *size = graphs.at(graph).size(), 0;
}
int cuGraphNodeGetType(Id node, int* type) {
  LOCKED;
  return *type = nodes.at(node).bytes != 0 ? 10 : 11, 0;
}
int cuGraphMemAllocNodeGetParams(Id name, NodeParameters* parameters) {
  LOCKED;
  const Node& node = nodes.at(name);
  *parameters = {{.location = node.device}, nullptr, 0, node.bytes, node.address};
  return 0;
}
int cuGraphMemFreeNodeGetParams(Id node, Id* address) {
  LOCKED;
  return *address = nodes.at(node).address, 0;
}
int cuGraphInstantiateWithFlags(Id* executable, Id graph, Id) {
  LOCKED;
  return graphs[*executable = reused_name()] = graphs.at(graph), 0;
}
int cuGraphLaunch(Id executable, Id) {
  LOCKED;
  for (const Id name : graphs.at(executable)) {
    const Node& node = nodes.at(name);
    remove(node.address);
    if (node.bytes != 0) add_at(node.address, {node.device, node.bytes, 0});
  }
  return 0;
}
int cuGraphLaunch_ptsz(Id executable, Id stream) { return cuGraphLaunch(executable, stream); }
int cuGraphExecDestroy(Id executable) {
  LOCKED;
  graphs.erase(executable);
  return free_names.push_back(executable), 0;
}

void simulated_hold_next_free() { held_free = 1; }
bool simulated_free_is_waiting() { return held_free == 2; }

void simulated_report() {
  LOCKED;
  const auto print = [](const char* name, const std::int64_t* of) {
    std::printf("\"%s\": {\"device\": %ld, \"pinned\": %ld, \"managed\": %ld}, ", name,
                of[kAllDevices], of[kPinned], of[kManaged]);
  };
  std::printf("{");
  print("peak", peak);
  print("live", live);
  std::printf("\"device_peaks\": [%ld, %ld], \"allocations\": %ld}\n", peak[kDevice0],
              peak[kDevice1], allocations);
  std::fflush(stdout);
}
