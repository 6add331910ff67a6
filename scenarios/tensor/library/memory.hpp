#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "backend.hpp"

namespace peakmark::tensor {

/// A back end and the count of its buffers, shared by a Device and its tensors.
class Memory {
 public:
  explicit Memory(std::unique_ptr<Backend> backend) : backend_(std::move(backend)) {}

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] const Usage& usage() const { return usage_; }

 private:
  friend class Allocation;
  std::unique_ptr<Backend> backend_;
  Usage usage_;
};

class Allocation {
 public:
  Allocation(std::shared_ptr<Memory> memory, std::uint64_t bytes)
      : memory_(std::move(memory)), bytes_(bytes), buffer_(memory_->backend().allocate(bytes)) {
    Usage& usage = memory_->usage_;
    ++usage.allocations;
    usage.live_bytes += bytes;
    usage.peak_bytes = std::max(usage.peak_bytes, usage.live_bytes);
  }
  ~Allocation() {
    memory_->backend().release(buffer_);
    memory_->usage_.live_bytes -= bytes_;
  }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  [[nodiscard]] const Memory& memory() const { return *memory_; }
  [[nodiscard]] Buffer buffer() const { return buffer_; }

 private:
  std::shared_ptr<Memory> memory_;
  std::uint64_t bytes_;
  Buffer buffer_;
};

}  // namespace peakmark::tensor
