#include "cuda/memory.hpp"

namespace gpupath::cuda {
namespace {

CUdeviceptr device_pointer(View view) {
  return reinterpret_cast<CUdeviceptr>(view.address);
}

View view_of(CUdeviceptr pointer, Bytes size) {
  return {reinterpret_cast<void*>(pointer), size};  // NOLINT(performance-no-int-to-ptr)
}

class DeviceBuffer final : public Buffer {
 public:
  DeviceBuffer(Bytes size, Stream& stream) : size_(size), stream_(stream) {
    driver_.allocate(&pointer_, size.count);
  }
  ~DeviceBuffer() override { driver_.free.attempt(pointer_); }

  [[nodiscard]] View view() const override { return view_of(pointer_, size_); }

  // Through a stream, since a blocking copy from pageable memory may return before the bytes land.
  void write(std::size_t offset, std::span<const std::byte> bytes) override {
    const View host{const_cast<std::byte*>(bytes.data()), {bytes.size()}};
    stream_.copy_to_device(view_of(pointer_ + offset, host.size), host);
    stream_.synchronize();
  }
  void read(std::size_t offset, std::span<std::byte> bytes) const override {
    const View host{bytes.data(), {bytes.size()}};
    stream_.copy_to_host(host, view_of(pointer_ + offset, host.size));
    stream_.synchronize();
  }

 private:
  const Driver& driver_ = driver();
  CUdeviceptr pointer_ = 0;
  Bytes size_;
  Stream& stream_;
};

class ManagedBuffer final : public AddressableBuffer {
 public:
  explicit ManagedBuffer(Bytes size) : size_(size) {
    driver_.allocate_managed(&pointer_, size.count, CU_MEM_ATTACH_GLOBAL);
  }
  ~ManagedBuffer() override { driver_.free.attempt(pointer_); }

  [[nodiscard]] View view() const override { return view_of(pointer_, size_); }

 private:
  const Driver& driver_ = driver();
  CUdeviceptr pointer_ = 0;
  Bytes size_;
};

class PinnedBuffer final : public AddressableBuffer {
 public:
  explicit PinnedBuffer(Bytes size) : view_{nullptr, size} {
    driver_.allocate_host(&view_.address, size.count, 0U);
  }
  ~PinnedBuffer() override { driver_.free_host.attempt(view_.address); }

  [[nodiscard]] View view() const override { return view_; }

 private:
  const Driver& driver_ = driver();
  View view_;
};

}  // namespace

DriverStream::DriverStream() {
  driver_.create_stream(&stream_, CU_STREAM_NON_BLOCKING);
}

DriverStream::~DriverStream() {
  driver_.destroy_stream.attempt(stream_);
}

void DriverStream::copy_to_device(View device, View host) {
  driver_.copy_to_device(device_pointer(device), host.address, host.size.count, stream_);
}

void DriverStream::copy_to_host(View host, View device) {
  driver_.copy_to_host(host.address, device_pointer(device), host.size.count, stream_);
}

void DriverStream::synchronize() {
  driver_.synchronize_stream(stream_);
}

std::unique_ptr<Buffer> make_buffer(MemoryKind kind, Bytes size, Stream& stream) {
  switch (kind) {
    case MemoryKind::device: return std::make_unique<DeviceBuffer>(size, stream);
    case MemoryKind::managed: return std::make_unique<ManagedBuffer>(size);
    case MemoryKind::pinned: return std::make_unique<PinnedBuffer>(size);
    case MemoryKind::host: break;
  }
  return std::make_unique<HostBuffer>(size);
}

}  // namespace gpupath::cuda
