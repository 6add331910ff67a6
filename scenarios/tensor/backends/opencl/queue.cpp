#include "queue.hpp"

#include <algorithm>
#include <vector>

#include "kernel_source.hpp"
#include "library/gather.hpp"

namespace peakmark::tensor {
namespace {

template <typename Value>
Value device_info(cl_device_id device, cl_device_info name) {
  Value value{};
  check_opencl(clGetDeviceInfo(device, name, sizeof value, &value, nullptr), "clGetDeviceInfo");
  return value;
}

/// `query(size, text, needed_size)` is one of OpenCL's calls that give a text.
template <typename Query>
std::string text_from(const Query& query) {
  std::size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS) return "";
  std::string text(size, '\0');
  query(size, text.data(), nullptr);
  std::erase(text, '\0');
  return text;
}

bool is_gpu(cl_device_id device) {
  return (device_info<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
}

cl_device_id find_device(std::size_t index) {
  // With nothing to list, these calls fail and leave the count at 0.
  cl_uint platform_count = 0;
  clGetPlatformIDs(0, nullptr, &platform_count);
  std::vector<cl_platform_id> platforms(platform_count);
  if (platform_count != 0) clGetPlatformIDs(platform_count, platforms.data(), nullptr);

  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    cl_uint count = 0;
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    if (count == 0) continue;
    devices.resize(devices.size() + count);
    check_opencl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count,
                                &devices[devices.size() - count], nullptr),
                 "clGetDeviceIDs");
  }
  if (devices.empty()) {
    throw Unavailable(
        "There is no OpenCL device. Install your GPU's driver, or pocl-opencl-icd for the CPU.");
  }
  if (index >= devices.size()) {
    throw Unavailable("There is no OpenCL device " + std::to_string(index) + ". The last is " +
                      std::to_string(devices.size() - 1) + ".");
  }
  std::stable_partition(devices.begin(), devices.end(), is_gpu);
  return devices[index];
}

}  // namespace

void check_opencl(cl_int status, const char* call) {
  if (status == CL_SUCCESS) return;
  const bool is_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                         status == CL_OUT_OF_RESOURCES || status == CL_INVALID_BUFFER_SIZE;
  throw std::runtime_error(std::string(call) + " failed with OpenCL error " +
                           std::to_string(status) +
                           (is_memory ? ": the device has no room. Set a lower budget." : "."));
}

// A CPU runs a group's items one after another, so there a large group only adds to each sum.
Queue::Queue(std::size_t device_index)
    : device_(find_device(device_index)),
      group_size_(
          std::min<std::size_t>(is_gpu(device_) ? 64 : 4,
                                device_info<std::size_t>(device_, CL_DEVICE_MAX_WORK_GROUP_SIZE))) {
  cl_int status = CL_SUCCESS;
  context_.reset(clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &status));
  check_opencl(status, "clCreateContext");
  queue_.reset(clCreateCommandQueue(context(), device_, 0, &status));
  check_opencl(status, "clCreateCommandQueue");
}

std::string Queue::device_name() const {
  return text_from([&](std::size_t size, char* text, std::size_t* needed) {
    return clGetDeviceInfo(device_, CL_DEVICE_NAME, size, text, needed);
  });
}

std::uint64_t Queue::max_buffer_bytes() const {
  return device_info<cl_ulong>(device_, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
}

bool Queue::has_doubles() const {
  return device_info<cl_device_fp_config>(device_, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
}

cl_program Queue::find_program(DataType type) {
  if (const auto found = programs_.find(type); found != programs_.end()) return found->second.get();

  cl_int status = CL_SUCCESS;
  const char* source = kKernelSource;
  Owned<cl_program> program(clCreateProgramWithSource(context(), 1, &source, nullptr, &status),
                            clReleaseProgram);
  check_opencl(status, "clCreateProgramWithSource");
  const std::string options = std::string("-w -DIS_DOUBLE=") + (is_double(type) ? "1" : "0") +
                              " -DIS_COMPLEX=" + (is_complex(type) ? "1" : "0") +
                              " -DGROUP=" + std::to_string(group_size_) +
                              " -DMAX_MODES=" + std::to_string(kMaxModes);
  if (clBuildProgram(program.get(), 1, &device_, options.c_str(), nullptr, nullptr) != CL_SUCCESS) {
    const std::string log = text_from([&](std::size_t size, char* text, std::size_t* needed) {
      return clGetProgramBuildInfo(program.get(), device_, CL_PROGRAM_BUILD_LOG, size, text,
                                   needed);
    });
    throw std::runtime_error("Cannot build the kernels for " + device_name() + ":\n" + log);
  }
  return programs_.emplace(type, std::move(program)).first->second.get();
}

cl_kernel Queue::find_kernel(DataType type, const char* name) {
  if (const auto found = kernels_.find({type, name}); found != kernels_.end()) {
    return found->second.get();
  }
  cl_int status = CL_SUCCESS;
  Owned<cl_kernel> kernel(clCreateKernel(find_program(type), name, &status), clReleaseKernel);
  check_opencl(status, name);
  return kernels_.emplace(std::pair(type, name), std::move(kernel)).first->second.get();
}

}  // namespace peakmark::tensor
