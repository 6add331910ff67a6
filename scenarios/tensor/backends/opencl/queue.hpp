#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <algorithm>
#include <map>
#include <peakmark/tensor.hpp>
#include <string>
#include <utility>
#include <vector>

#include "kernel_source.hpp"
#include "library/gather.hpp"

namespace peakmark::tensor {

inline void check_opencl(cl_int status, const char* call) {
  if (status == CL_SUCCESS) return;
  const bool is_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                         status == CL_OUT_OF_RESOURCES || status == CL_INVALID_BUFFER_SIZE;
  throw std::runtime_error(std::string(call) + " failed with OpenCL error " +
                           std::to_string(status) +
                           (is_memory ? ": the device has no room. Set a lower budget." : "."));
}

inline bool is_gpu(const cl::Device& device) {
  return (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0;
}

/// Throws Unavailable.
inline cl::Device find_device(std::size_t index) {
  // With nothing to list, these calls fail and leave the list empty.
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<cl::Device> devices;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> more;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &more);
    devices.insert(devices.end(), more.begin(), more.end());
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

/// An OpenCL device with a context, an in-order queue, and the kernels of kernels.cl.
class Queue {
 public:
  // A CPU runs a group's items one after another, so there a large group only adds to each sum.
  explicit Queue(std::size_t device_index)
      : device_(find_device(device_index)),
        group_size_(std::min<std::size_t>(is_gpu(device_) ? 64 : 4,
                                          device_.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>())) {
    cl_int status = CL_SUCCESS;
    context_ = cl::Context(device_, nullptr, nullptr, nullptr, &status);
    check_opencl(status, "clCreateContext");
    queue_ = cl::CommandQueue(context_, device_, 0, &status);
    check_opencl(status, "clCreateCommandQueue");
  }

  [[nodiscard]] const cl::Device& device() const { return device_; }
  [[nodiscard]] cl_context context() const { return context_(); }
  [[nodiscard]] cl_command_queue handle() const { return queue_(); }
  [[nodiscard]] std::size_t group_size() const { return group_size_; }

  /// Each argument must have the size of the kernel's parameter.
  template <typename... Arguments>
  void launch(DataType type, const char* name, std::uint64_t groups,
              const Arguments&... arguments) {
    if (groups == 0) return;
    cl::Kernel& kernel = kernels_[{type, name}];
    cl_int status = CL_SUCCESS;
    if (kernel() == nullptr) kernel = cl::Kernel(find_program(type), name, &status);
    check_opencl(status, name);
    cl_uint index = 0;
    (check_opencl(kernel.setArg(index++, sizeof(Arguments), &arguments), name), ...);
    const std::size_t items = groups * group_size_;
    check_opencl(clEnqueueNDRangeKernel(handle(), kernel(), 1, nullptr, &items, &group_size_, 0,
                                        nullptr, nullptr),
                 name);
  }

 private:
  const cl::Program& find_program(DataType type) {
    if (programs_.contains(type)) return programs_.at(type);

    cl_int status = CL_SUCCESS;
    const cl::Program program(context_, kKernelSource, false, &status);
    check_opencl(status, "clCreateProgramWithSource");
    const std::string options = std::string("-w -DIS_DOUBLE=") + (is_double(type) ? "1" : "0") +
                                " -DIS_COMPLEX=" + (is_complex(type) ? "1" : "0") +
                                " -DGROUP=" + std::to_string(group_size_) +
                                " -DMAX_MODES=" + std::to_string(kMaxModes);
    if (program.build(options.c_str()) == CL_SUCCESS) return programs_[type] = program;
    throw std::runtime_error("Cannot build the kernels for " + device_.getInfo<CL_DEVICE_NAME>() +
                             ":\n" + program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_));
  }

  cl::Device device_;
  std::size_t group_size_;
  cl::Context context_;
  cl::CommandQueue queue_;
  std::map<DataType, cl::Program> programs_;
  std::map<std::pair<DataType, std::string>, cl::Kernel> kernels_;
};

}  // namespace peakmark::tensor
