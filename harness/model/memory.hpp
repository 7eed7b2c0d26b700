// The kinds of memory that bytes move between, and the interface of a buffer in any of them.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/names.hpp"
#include "base/units.hpp"

namespace gpupath {

/// `host` is ordinary pageable memory, and `managed_on_host` is managed memory that is advised to
/// stay there.
enum class MemoryKind {
  host,
  device,
  managed,
  pinned,
  write_combined,
  registered,
  managed_on_host
};
constexpr auto names(MemoryKind /*tag*/) {
  return in_order("host", "device", "managed", "pinned", "write-combined", "registered",
                  "managed-on-host");
}

/// Whether MPI must be CUDA-aware to be given this kind.
constexpr bool is_gpu_memory(MemoryKind kind) {
  return kind == MemoryKind::device || kind == MemoryKind::managed;
}

/// The memory at the two ends of a point-to-point test.
struct MemoryPair {
  MemoryKind sender = MemoryKind::host;
  MemoryKind receiver = MemoryKind::host;
};

/// As OSU writes it.
char letter_of(MemoryKind kind);
/// "D-H", also as "d-h", "D H" or "DH". Throws InputError.
MemoryPair parse_memory_pair(std::string_view text);
/// That, or one letter for both ends.
MemoryPair parse_memory(std::string_view text);
std::string name_of(MemoryPair pair);

/// An address, which the host may be unable to touch, and a length. It owns nothing.
struct View {
  void* address = nullptr;
  Bytes size;
};

class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  virtual ~Buffer() = default;

  [[nodiscard]] virtual View view() const = 0;
  /// As a kernel addresses it.
  [[nodiscard]] virtual View kernel_view() const { return view(); }
  /// Both are complete when they return.
  virtual void write(std::size_t offset, std::span<const std::byte> bytes) = 0;
  virtual void read(std::size_t offset, std::span<std::byte> bytes) const = 0;
};

/// A buffer that the host can address.
class AddressableBuffer : public Buffer {
 public:
  void write(std::size_t offset, std::span<const std::byte> bytes) override;
  void read(std::size_t offset, std::span<std::byte> bytes) const override;
};

/// Fresh pageable pages, so that they follow the memory policy in force.
class HostBuffer final : public AddressableBuffer {
 public:
  explicit HostBuffer(Bytes size);
  ~HostBuffer() override;

  [[nodiscard]] View view() const override { return view_; }

 private:
  View view_;
};

/// A HostBuffer whose pages are first touched by memset, as OSU's are. Where a copy touched them
/// first, some collectives took 5% longer on an EPYC.
std::unique_ptr<Buffer> message_buffer(Bytes size);

}  // namespace gpupath
