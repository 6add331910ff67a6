// A layer that the OpenCL loader puts between a program and every driver.
#define CL_TARGET_OPENCL_VERSION 300
#pragma GCC visibility push(default)
#include <CL/cl_layer.h>
#pragma GCC visibility pop

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <tuple>

#include "device/table.hpp"

namespace peakmark::device {
namespace {

using namespace record;

constinit cl_icd_dispatch next{};
constinit cl_icd_dispatch own{};
constinit std::uint32_t context_count = 0;
constinit Table<cl_context, DeviceIdentity> contexts;
constinit Table<cl_mem, DeviceBlock> objects;
constinit Table<const void*, DeviceBlock> shared_blocks;

DeviceIdentity describe(cl_context context) {
  DeviceIdentity identity{.runtime = kOpenCl, .number = probe::add_to(context_count, 1) + 1};
  std::array<cl_device_id, 256> devices{};
  std::size_t list_bytes = 0;
  std::array<char, 256> name{};
  cl_bool is_unified = CL_FALSE;
  if (next.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices.data(),
                            &list_bytes) == CL_SUCCESS) {
    next.clGetDeviceInfo(devices[0], CL_DEVICE_NAME, name.size(), name.data(), nullptr);
    next.clGetDeviceInfo(devices[0], CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof is_unified, &is_unified,
                         nullptr);
  }
  identity.shares_host_memory = is_unified != CL_FALSE;
  std::snprintf(identity.name.data(), identity.name.size(), "OpenCL context %u (%.100s%s)",
                identity.number, name.data(), list_bytes > sizeof(void*) ? ", and others" : "");
  return identity;
}

/// Threads may make a context's first allocations at once, and must agree on its number.
constinit probe::Lock naming_lock;

DeviceRequest request_in(cl_context context, std::size_t bytes) {
  if (const auto known = contexts.find(context)) return {.bytes = bytes, .device = *known};
  const DeviceIdentity described = describe(context);
  const probe::Locked locked(naming_lock);
  const DeviceIdentity identity = contexts.find(context).value_or(described);
  contexts.put(context, identity);
  return {.bytes = bytes, .device = identity};
}

/// A new context may have the address of one that is gone.
cl_context renewed(cl_context context) {
  contexts.take(context);
  return context;
}

void lose(const std::optional<DeviceBlock>& block) {
  if (block) peakmark_device_lose(*block);
}

/// The driver calls back when the object is really gone: after its last release, its sub-buffers
/// and its pending commands.
cl_mem keep(cl_mem object, DeviceRequest& request) {
  lose(objects.put(object, peakmark_device_gain(request)));
  const auto on_destruction = [](cl_mem gone, void*) { lose(objects.take(gone)); };
  if (next.clSetMemObjectDestructorCallback(object, on_destruction, nullptr) != CL_SUCCESS) {
    peakmark_device_untracked();
  }
  return object;
}

cl_mem refused(cl_int* error) {
  if (error != nullptr) *error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return nullptr;
}

bool is_out_of_memory(cl_int error) {
  return error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_RESOURCES ||
         error == CL_OUT_OF_HOST_MEMORY || error == CL_INVALID_BUFFER_SIZE;
}

bool is_in_shared_block(const void* address) {
  const auto block = shared_blocks.last_up_to(address);
  return block && static_cast<const char*>(address) - static_cast<const char*>(block->first) <
                      block->second.bytes;
}

/// Memory of another API or process: the handle types of cl_khr_external_memory.
bool is_imported(const cl_mem_properties* properties) {
  constexpr cl_mem_properties kDeviceList = 0x2051;
  constexpr cl_mem_properties kFirstHandleType = 0x2060;
  constexpr cl_mem_properties kLastHandleType = 0x2069;
  for (; properties != nullptr && *properties != 0; properties += 2) {
    if (*properties == kDeviceList) return true;
    if (*properties >= kFirstHandleType && *properties <= kLastHandleType) return true;
  }
  return false;
}

template <class Create>
cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t bytes, const void* host,
                     cl_int* error, Create create) {
  const bool is_view = (flags & CL_MEM_USE_HOST_PTR) != 0 && is_in_shared_block(host);
  if (is_view || context == nullptr) return create(error);
  DeviceRequest request = request_in(context, bytes);
  if (!peakmark_device_admit(request)) return refused(error);
  cl_int result = CL_SUCCESS;
  cl_mem buffer = create(&result);
  if (error != nullptr) *error = result;
  if (buffer != nullptr) return keep(buffer, request);
  peakmark_device_withdraw(request, is_out_of_memory(result));
  return nullptr;
}

/// Only the driver knows the size of an image or a pipe, so it is made first and refused after.
cl_mem adopt(cl_context context, cl_mem object, cl_int* error) {
  if (object == nullptr) return nullptr;
  std::size_t bytes = 0;
  if (next.clGetMemObjectInfo(object, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr) != CL_SUCCESS) {
    peakmark_device_untracked();
    return object;
  }
  DeviceRequest request = request_in(context, bytes);
  if (peakmark_device_admit(request)) return keep(object, request);
  next.clReleaseMemObject(object);
  return refused(error);
}

void* allocate_shared(cl_context context, cl_svm_mem_flags flags, size_t bytes, cl_uint alignment) {
  if (context == nullptr) return next.clSVMAlloc(context, flags, bytes, alignment);
  DeviceRequest request = request_in(context, bytes);
  if (!peakmark_device_admit(request)) return nullptr;
  void* const address = next.clSVMAlloc(context, flags, bytes, alignment);
  if (address != nullptr) {
    lose(shared_blocks.put(address, peakmark_device_gain(request)));
  } else {
    peakmark_device_withdraw(request, true);
  }
  return address;
}

void free_shared(cl_context context, void* address) {
  lose(shared_blocks.take(address));
  next.clSVMFree(context, address);
}

using FreeCallback = void(cl_command_queue, cl_uint, void**, void*);

/// The driver's own way of freeing does not pass the layer. A program's callback does.
cl_int enqueue_free_shared(cl_command_queue queue, cl_uint count, void** addresses,
                           FreeCallback* callback, void* data, cl_uint wait_count,
                           const cl_event* waits, cl_event* event) {
  if (callback == nullptr && next.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof data, &data,
                                                        nullptr) == CL_SUCCESS) {
    callback = [](cl_command_queue, cl_uint due_count, void** due, void* context) {
      for (cl_uint i = 0; i < due_count; ++i) free_shared(static_cast<cl_context>(context), due[i]);
    };
  }
  return next.clEnqueueSVMFree(queue, count, addresses, callback, data, wait_count, waits, event);
}

void* noting_extension(const char* name, void* function) {
  if (function != nullptr && std::strcmp(name, "clDeviceMemAllocINTEL") == 0) {
    peakmark_device_runtime(kIntelUsm, false);
  }
  return function;
}

void hook_buffers() {
  own.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t bytes, void* host,
                          cl_int* error) {
    return create_buffer(context, flags, bytes, host, error, [&](cl_int* result) {
      return next.clCreateBuffer(context, flags, bytes, host, result);
    });
  };
  own.clCreateBufferWithProperties = [](cl_context context, const cl_mem_properties* properties,
                                        cl_mem_flags flags, size_t bytes, void* host,
                                        cl_int* error) {
    const auto create = [&](cl_int* result) {
      return next.clCreateBufferWithProperties(context, properties, flags, bytes, host, result);
    };
    return is_imported(properties) ? create(error)
                                   : create_buffer(context, flags, bytes, host, error, create);
  };
  own.clSVMAlloc = allocate_shared;
  own.clSVMFree = free_shared;
  own.clEnqueueSVMFree = enqueue_free_shared;
}

/// For functions that take the context first and the error last, and always make new memory.
template <auto Member, class... Arguments>
cl_mem create_and_adopt(cl_context context, Arguments... arguments) {
  return adopt(context, (next.*Member)(context, arguments...),
               std::get<cl_int*>(std::tuple(arguments...)));
}

void hook_images() {
  own.clCreateImage = [](cl_context context, cl_mem_flags flags, const cl_image_format* format,
                         const cl_image_desc* shape, void* host, cl_int* error) {
    cl_mem image = next.clCreateImage(context, flags, format, shape, host, error);
    return image == nullptr || shape->buffer != nullptr ? image : adopt(context, image, error);
  };
  own.clCreateImageWithProperties = [](cl_context context, const cl_mem_properties* properties,
                                       cl_mem_flags flags, const cl_image_format* format,
                                       const cl_image_desc* shape, void* host, cl_int* error) {
    cl_mem image =
        next.clCreateImageWithProperties(context, properties, flags, format, shape, host, error);
    if (image == nullptr || shape->buffer != nullptr || is_imported(properties)) return image;
    return adopt(context, image, error);
  };
  own.clCreateImage2D = create_and_adopt<&cl_icd_dispatch::clCreateImage2D>;
  own.clCreateImage3D = create_and_adopt<&cl_icd_dispatch::clCreateImage3D>;
  own.clCreatePipe = create_and_adopt<&cl_icd_dispatch::clCreatePipe>;
}

void hook_contexts() {
  own.clCreateContext = [](auto... all) { return renewed(next.clCreateContext(all...)); };
  own.clCreateContextFromType = [](auto... all) {
    return renewed(next.clCreateContextFromType(all...));
  };
  own.clGetExtensionFunctionAddress = [](const char* name) {
    return noting_extension(name, next.clGetExtensionFunctionAddress(name));
  };
  own.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
    return noting_extension(name, next.clGetExtensionFunctionAddressForPlatform(platform, name));
  };
}

}  // namespace

extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info name, size_t capacity,
                                                                void* value, size_t* bytes) {
  constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION || (value != nullptr && capacity < sizeof kVersion)) {
    return CL_INVALID_VALUE;
  }
  if (value != nullptr) std::memcpy(value, &kVersion, sizeof kVersion);
  if (bytes != nullptr) *bytes = sizeof kVersion;
  return CL_SUCCESS;
}

extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(cl_uint count,
                                                             const cl_icd_dispatch* target,
                                                             cl_uint* own_count,
                                                             const cl_icd_dispatch** dispatch) {
  if (!has_probe()) return CL_INVALID_OPERATION;
  *own_count = std::min<cl_uint>(count, sizeof next / sizeof(void*));
  std::memcpy(&next, target, *own_count * sizeof(void*));
  *dispatch = &own;
  // The loader fills the empty entries itself.
  hook_buffers();
  hook_images();
  hook_contexts();
  reset_in_children<naming_lock, contexts, objects, shared_blocks>();
  peakmark_device_runtime(kOpenCl, true);
  return CL_SUCCESS;
}

// Newer loaders, such as the one in pyopencl's wheel, reject a layer that lacks these two.

extern "C" [[gnu::visibility("default")]] cl_int init_with_properties(
    cl_uint count, const cl_icd_dispatch* target, cl_uint* own_count,
    const cl_icd_dispatch** dispatch, const void* properties) __asm__("clInitLayerWithProperties");
cl_int init_with_properties(cl_uint count, const cl_icd_dispatch* target, cl_uint* own_count,
                            const cl_icd_dispatch** dispatch, const void* /*properties*/) {
  return clInitLayer(count, target, own_count, dispatch);
}

/// The tables stay, since a driver may still destroy objects.
extern "C" [[gnu::visibility("default")]] cl_int clDeinitLayer() { return CL_SUCCESS; }

}  // namespace peakmark::device
