// Owns one participant's buffers, fills them and checks them.
#pragma once

#include <memory>
#include <vector>

#include "engine/benchmark.hpp"
#include "engine/test_pattern.hpp"

namespace gpupath::engine {

class MessageBuffers {
 public:
  /// `device` is null where the case has no use for it.
  MessageBuffers(const Case& subject, std::size_t role, gpu::Device* device)
      : subject_(subject), role_(role), device_(device) {}

  [[nodiscard]] std::size_t role() const { return role_; }
  /// This rank's n-th source, of the case's size. All of its links send the same.
  View source(MemoryKind kind, std::size_t number);
  /// The n-th that is asked for from `sender_role` must end up equal to that rank's n-th source.
  View destination(MemoryKind kind, std::size_t sender_role);
  /// A buffer that is never checked.
  View scratch(MemoryKind kind, Bytes size);

  /// Gives the sources bytes that no earlier call used, and poisons the destinations. All
  /// participants must call it equally often.
  void refill();
  /// Throws if a destination differs from its source.
  void verify() const;

  /// The sources and destinations in host memory.
  [[nodiscard]] const std::vector<View>& host_views() const { return host_views_; }

 private:
  struct Payload {
    std::unique_ptr<Buffer> buffer;
    std::size_t sender_role;
    /// Which of that participant's sources.
    std::size_t number;
  };

  gpu::Device& device();
  std::unique_ptr<Buffer> allocate(MemoryKind kind, Bytes size);
  View add_payload(std::vector<Payload>& list, MemoryKind kind, std::size_t sender_role);
  [[nodiscard]] TestPattern pattern_of(const Payload& payload) const;

  const Case& subject_;
  std::size_t role_;

  gpu::Device* device_;
  std::vector<Payload> sources_;
  std::vector<Payload> destinations_;
  std::vector<std::unique_ptr<Buffer>> scratch_;
  std::vector<View> host_views_;
  unsigned fills_ = 0;
};

}  // namespace gpupath::engine
