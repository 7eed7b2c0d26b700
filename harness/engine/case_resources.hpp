// The engine's Workbench: it owns one participant's buffers, fills them and checks them.
#pragma once

#include <memory>
#include <vector>

#include "engine/benchmark.hpp"
#include "engine/pattern.hpp"

namespace gpupath::engine {

class CaseResources final : public Workbench {
 public:
  /// `channel` and `device` are null where the case has no use for them.
  CaseResources(const Case& subject, std::size_t role, Channel* channel, cuda::Device* device)
      : subject_(subject), role_(role), channel_(channel), device_(device) {}

  [[nodiscard]] const Case& subject() const override { return subject_; }
  [[nodiscard]] std::size_t role() const override { return role_; }
  Channel& peer() override;
  View source(MemoryKind kind) override;
  View destination(MemoryKind kind, std::size_t sender_role) override;
  View scratch(MemoryKind kind, Bytes size) override;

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

  cuda::Device& device();
  std::unique_ptr<Buffer> allocate(MemoryKind kind, Bytes size);
  View add_payload(std::vector<Payload>& list, MemoryKind kind, std::size_t sender_role);
  [[nodiscard]] Pattern pattern_of(const Payload& payload) const;

  const Case& subject_;
  std::size_t role_;
  Channel* channel_;
  cuda::Device* device_;
  std::vector<Payload> sources_;
  std::vector<Payload> destinations_;
  std::vector<std::unique_ptr<Buffer>> scratch_;
  std::vector<View> host_views_;
  unsigned fills_ = 0;
};

}  // namespace gpupath::engine
