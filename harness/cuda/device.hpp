// GPUs, without CUDA's headers, so that the rest of gpupath builds with or without a toolkit.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/memory.hpp"

namespace gpupath::cuda {

struct DeviceInfo {
  /// As 0000:3b:00.0. Ordinals differ between processes, so they never identify a GPU.
  std::string bus_id;
  std::string name;
  Bytes memory;
};

struct Inventory {
  std::optional<std::string> driver_version;
  /// Those that CUDA_VISIBLE_DEVICES lets this process use.
  std::vector<DeviceInfo> devices;
  /// Why there is no device, when there is none.
  std::string problem;
};

/// Work that is queued on a GPU and runs in order.
class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  virtual void copy_to_device(View device, View host) = 0;
  virtual void copy_to_host(View host, View device) = 0;
  virtual void synchronize() = 0;
};

/// A GPU whose primary context is current on the thread that opened it. It must outlive its
/// buffers and streams. What the GPU or its driver cannot do throws Unsupported.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// Read back from the current context.
  [[nodiscard]] virtual DeviceInfo info() const = 0;
  virtual std::unique_ptr<Buffer> allocate(MemoryKind kind, Bytes size) = 0;
  virtual std::unique_ptr<Stream> make_stream() = 0;
};

Inventory take_inventory();
std::unique_ptr<Device> open_device(const std::string& bus_id);

/// The version of the headers in this build; none in a host-only build.
std::optional<std::string> toolkit_version();

}  // namespace gpupath::cuda
