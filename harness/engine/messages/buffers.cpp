#include "engine/messages/buffers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace gpupath::engine {

gpu::Device& MessageBuffers::device() {
  if (device_ == nullptr) throw std::logic_error("the plan gave this participant no GPU");
  return *device_;
}

std::unique_ptr<Buffer> MessageBuffers::allocate(MemoryKind kind, Bytes size) {
  if (kind == MemoryKind::host) return message_buffer(size);
  return device().allocate(kind, size);
}

View MessageBuffers::add_payload(std::vector<Payload>& list, MemoryKind kind,
                                 std::size_t sender_role) {
  const auto earlier =
      std::ranges::find(list.rbegin(), list.rend(), sender_role, &Payload::sender_role);
  const auto number = earlier != list.rend() ? earlier->number + 1 : 0;
  list.push_back({allocate(kind, subject_.size), sender_role, number});
  const auto view = list.back().buffer->view();
  if (!is_gpu_memory(kind)) host_views_.push_back(view);
  return view;
}

View MessageBuffers::source(MemoryKind kind, std::size_t number) {
  while (sources_.size() <= number) add_payload(sources_, kind, role_);
  return sources_[number].buffer->view();
}

View MessageBuffers::destination(MemoryKind kind, std::size_t sender_role) {
  return add_payload(destinations_, kind, sender_role);
}

View MessageBuffers::scratch(MemoryKind kind, Bytes size) {
  return scratch_.emplace_back(allocate(kind, size))->view();
}

TestPattern MessageBuffers::pattern_of(const Payload& payload) const {
  const auto identity =
      fmt::format("{} {} {} {}", subject_.size.count, payload.sender_role, payload.number, fills_);
  return TestPattern(std::hash<std::string>{}(identity));
}

void MessageBuffers::refill() {
  ++fills_;
  for (const auto& each : sources_) pattern_of(each).fill(*each.buffer);
  for (const auto& each : destinations_) pattern_of(each).poison(*each.buffer);
}

void MessageBuffers::verify() const {
  for (const auto& each : destinations_) pattern_of(each).verify(*each.buffer);
}

}  // namespace gpupath::engine
