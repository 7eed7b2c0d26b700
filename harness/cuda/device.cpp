#include "cuda/device.hpp"

#include <fmt/format.h>

#include <array>

#include "cuda/memory.hpp"

namespace gpupath::cuda {
namespace {

std::string format_version(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

/// As sysfs writes it: lower case, and no more than four digits of domain unless they are needed.
std::string canonical_bus_id(std::string_view text) {
  while (text.find(':') > 4 && text.starts_with('0')) text.remove_prefix(1);
  return lowercase(text);
}

DeviceInfo describe(CUdevice device) {
  std::array<char, 256> name{};
  std::array<char, 32> bus_id{};
  std::size_t memory = 0;
  driver().device_name(name.data(), static_cast<int>(name.size()) - 1, device);
  driver().device_bus_id(bus_id.data(), static_cast<int>(bus_id.size()) - 1, device);
  driver().device_memory(&memory, device);
  return {canonical_bus_id(bus_id.data()), name.data(), {memory}};
}

std::vector<CUdevice> visible_devices() {
  driver().init(0U);
  int count = 0;
  driver().device_count(&count);
  std::vector<CUdevice> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    driver().device_get(&devices.emplace_back(), ordinal);
  }
  return devices;
}

/// The primary context, because UCX uses that one.
class PrimaryContext {
 public:
  explicit PrimaryContext(CUdevice device) : device_(device) {
    CUcontext context = nullptr;
    driver_.retain_context(&context, device);
    driver_.set_context(context);
  }
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;
  ~PrimaryContext() { driver_.release_context.attempt(device_); }

 private:
  const Driver& driver_ = driver();
  CUdevice device_;
};

class DriverDevice final : public Device {
 public:
  explicit DriverDevice(CUdevice device) : context_(device) {}

  [[nodiscard]] DeviceInfo info() const override {
    CUdevice current = 0;
    driver().context_device(&current);
    return describe(current);
  }

  std::unique_ptr<Buffer> allocate(MemoryKind kind, Bytes size) override {
    try {
      return make_buffer(kind, size, access_stream_);
    } catch (const Unsupported& error) {
      throw Unsupported(fmt::format("cannot allocate {} of {} memory: {}", format_bytes(size),
                                    name_of(kind), error.what()));
    }
  }

  std::unique_ptr<Stream> make_stream() override { return std::make_unique<DriverStream>(); }

 private:
  PrimaryContext context_;
  DriverStream access_stream_;
};

}  // namespace

Inventory take_inventory() {
  Inventory inventory;
  try {
    if (int version = 0; driver().get_version.attempt(&version) == CUDA_SUCCESS) {
      inventory.driver_version = format_version(version);
    }
    for (const auto device : visible_devices()) inventory.devices.push_back(describe(device));
    if (inventory.devices.empty()) inventory.problem = "CUDA lists no GPU";
  } catch (const std::runtime_error& error) {
    inventory.devices.clear();
    inventory.problem = error.what();
  }
  return inventory;
}

std::unique_ptr<Device> open_device(const std::string& bus_id) {
  for (const auto device : visible_devices()) {
    if (describe(device).bus_id == bus_id) return std::make_unique<DriverDevice>(device);
  }
  throw DriverError(fmt::format(
      "CUDA does not list the GPU {} in this rank; check that the launcher does not hide it",
      bus_id));
}

std::optional<std::string> toolkit_version() {
  return format_version(CUDA_VERSION);
}

}  // namespace gpupath::cuda
