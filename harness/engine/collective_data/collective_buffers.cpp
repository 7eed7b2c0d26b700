#include "engine/collective_data/collective_buffers.hpp"

#include "engine/collective_data/reduction_values.hpp"

namespace gpupath::engine {
namespace {

using Part = Collective::Part;

class Slice final : public Buffer {
 public:
  Slice(Buffer& whole, std::size_t offset, Bytes size)
      : whole_(whole), offset_(offset), size_(size) {}
  [[nodiscard]] View view() const override {
    return {static_cast<std::byte*>(whole_.view().address) + offset_, size_};
  }
  void write(std::size_t offset, std::span<const std::byte> bytes) override {
    whole_.write(offset_ + offset, bytes);
  }
  void read(std::size_t offset, std::span<std::byte> bytes) const override {
    whole_.read(offset_ + offset, bytes);
  }

 private:
  Buffer& whole_;
  std::size_t offset_;
  Bytes size_;
};

}  // namespace

CollectiveBuffers::Allocator CollectiveBuffers::allocator_for(const Case& subject,
                                                              gpu::Device* device) {
  return [device, kind = subject.collective()->memory](Bytes size) -> std::unique_ptr<Buffer> {
    return device != nullptr ? device->allocate(kind, size) : message_buffer(size);
  };
}

CollectiveBuffers::CollectiveBuffers(const Case& subject, const Collective& collective,
                                     std::size_t role, const Allocator& allocator)
    : subject_(subject),
      collective_(collective),
      role_(role),
      element_(size_of(data_type_of(subject))) {
  const auto allocate = [&](Extent extent) {
    // A window has one size on all ranks, and a barrier over NCCL reduces one element.
    if (registration_of(subject) == Registration::symmetric) extent = whole_of(subject);
    return owned_.emplace_back(allocator({std::max<std::size_t>(extent.count, 1) * element_}))
        .get();
  };
  const bool by_mpi = !uses_nccl(subject);
  auto* const shared = runs_in_place(subject) || (by_mpi && collective.call == Call::broadcast)
                           ? allocate(whole_of(subject))
                           : nullptr;
  const auto place = [&](Part part) {
    const auto extent = extent_of(part);
    return Region{shared != nullptr ? shared : allocate(extent),
                  shared != nullptr ? extent.first * element_ : 0,
                  {extent.count * element_}};
  };
  input_ = place(collective.input);
  output_ = place(collective.output);
  // MPI leaves a rank's share of a reduction at the start.
  if (by_mpi) output_.offset = 0;
  // A barrier leaves them untouched, and NCCL's must not add up garbage.
  if (collective.input == Part::nothing) input_.buffer->write(0, std::vector<std::byte>(element_));
}

std::vector<View> CollectiveBuffers::allocations() const {
  std::vector<View> views;
  views.reserve(owned_.size());
  for (const auto& each : owned_) views.push_back(each->view());
  return views;
}

View CollectiveBuffers::view_of(const Region& region) {
  return Slice(*region.buffer, region.offset, region.size).view();
}

Extent CollectiveBuffers::extent_of(Part part) const {
  if (part == Part::nothing ||
      ((part == Part::whole_on_root || part == Part::shares_on_root) && role_ != root_of(subject_)))
    return {};
  return part == Part::own_share ? share_of(subject_, role_) : whole_of(subject_);
}

void CollectiveBuffers::for_each_piece(bool of_input, const Action& action) const {
  const auto& region = of_input ? input_ : output_;
  const auto part = of_input ? collective_.input : collective_.output;
  const std::size_t ranks = subject_.collective()->ranks;
  if (region.size.count == 0) return;
  if (collective_.reduces) {
    const ReductionValues values(
        data_type_of(subject_), choice<Operation>(subject_.parameters, "operation"), ranks, fills_);
    Slice all(*region.buffer, region.offset, region.size);
    return action(
        {of_input ? values.input(role_) : values.result(), extent_of(part).first * element_}, all);
  }
  auto offset = region.offset;
  for (const auto& piece : pieces_of(collective_, subject_, role_, of_input)) {
    Slice slice(*region.buffer, offset, piece.size);
    action(TestPattern((fills_ * ranks + piece.from) * ranks + piece.to.value_or(0)), slice);
    offset += piece.size.count;
  }
}

void CollectiveBuffers::refill() {
  ++fills_;
  for_each_piece(false, &TestPattern::poison);
  for_each_piece(true, &TestPattern::fill);
}

void CollectiveBuffers::verify() const {
  for_each_piece(false, &TestPattern::verify);
}

}  // namespace gpupath::engine
