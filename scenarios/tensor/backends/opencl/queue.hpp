#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <peakmark/tensor.hpp>
#include <string>
#include <type_traits>
#include <utility>

namespace peakmark::tensor {

/// Throws unless the status is success.
void check_opencl(cl_int status, const char* call);

/// An OpenCL device with a context, an in-order queue, and the kernels of kernels.cl.
class Queue {
 public:
  /// Throws Unavailable.
  explicit Queue(std::size_t device_index);

  [[nodiscard]] cl_context context() const { return context_.get(); }
  [[nodiscard]] cl_command_queue handle() const { return queue_.get(); }
  [[nodiscard]] std::string device_name() const;
  [[nodiscard]] std::uint64_t max_buffer_bytes() const;
  [[nodiscard]] bool has_doubles() const;
  [[nodiscard]] std::size_t group_size() const { return group_size_; }

  /// Each argument must have the size of the kernel's parameter.
  template <typename... Arguments>
  void launch(DataType type, const char* name, std::uint64_t groups,
              const Arguments&... arguments) {
    if (groups == 0) return;
    cl_kernel kernel = find_kernel(type, name);
    cl_uint index = 0;
    (check_opencl(clSetKernelArg(kernel, index++, sizeof(Arguments), &arguments), name), ...);
    const std::size_t items = groups * group_size_;
    check_opencl(clEnqueueNDRangeKernel(handle(), kernel, 1, nullptr, &items, &group_size_, 0,
                                        nullptr, nullptr),
                 name);
  }

 private:
  template <typename Handle>
  using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

  cl_program find_program(DataType type);
  cl_kernel find_kernel(DataType type, const char* name);

  cl_device_id device_;
  std::size_t group_size_;
  Owned<cl_context> context_{nullptr, clReleaseContext};
  Owned<cl_command_queue> queue_{nullptr, clReleaseCommandQueue};
  std::map<DataType, Owned<cl_program>> programs_;
  std::map<std::pair<DataType, std::string>, Owned<cl_kernel>> kernels_;
};

}  // namespace peakmark::tensor
