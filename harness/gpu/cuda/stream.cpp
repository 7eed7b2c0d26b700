#include "gpu/cuda/stream.hpp"

#include <array>

#include "gpu/cuda/kernel_bodies.hpp"

namespace gpupath::gpu {
namespace {

/// With one such block on each multiprocessor, there is room beside it for a second kernel.
constexpr unsigned block_threads = 512;

class DriverStream final : public Stream {
 public:
  explicit DriverStream(Context& context) : context_(context) {
    const Context::Scope scope(context_);
    driver_.create_stream(&stream_, CU_STREAM_NON_BLOCKING);
  }
  ~DriverStream() override {
    const Context::Scope scope(context_, std::nothrow);
    for (auto* event : events_) {
      if (event != nullptr) driver_.destroy_event.attempt(event);
    }
    driver_.destroy_stream.attempt(stream_);
  }

  void copy(View to, View from) override {
    const Context::Scope scope(context_);
    driver_.copy(device_pointer(to), device_pointer(from), from.size.count, stream_);
  }

  void copy_by_kernel(View to, View from) override {
    launch(kernels().copy, kernels().multiprocessors, block_threads, device_pointer(to),
           device_pointer(from), std::size_t{from.size.count});
  }

  void chase(View links, View position, unsigned hops) override {
    launch(kernels().chase, 1, 1, device_pointer(links), device_pointer(position), hops);
  }

  double burn(View result, unsigned rounds) override {
    const auto blocks = kernels().multiprocessors;
    launch(kernels().burn, blocks, block_threads, device_pointer(result), rounds);
    return 1.0 * blocks * block_threads * rounds * bodies::burn_operations_per_round;
  }

  void mark() override {
    const Context::Scope scope(context_);
    auto& event = event_of(marked_++);
    if (event == nullptr) driver_.create_event(&event, CU_EVENT_DEFAULT);
    driver_.record_event(event, stream_);
  }

  Seconds await_mark() override {
    const Context::Scope scope(context_);
    const auto mark = awaited_++;
    driver_.synchronize_event(event_of(mark));
    float milliseconds = 0;
    if (mark > 0) driver_.elapsed_milliseconds(&milliseconds, event_of(mark - 1), event_of(mark));
    return Seconds{milliseconds / 1e3};
  }

  void synchronize() override {
    const Context::Scope scope(context_);
    driver_.synchronize_stream(stream_);
  }

  [[nodiscard]] void* handle() const override { return stream_; }

 private:
  CUevent& event_of(std::size_t mark) { return events_.at(mark % events_.size()); }

  const Context::Kernels& kernels() {
    if (kernels_ == nullptr) kernels_ = &context_.kernels();
    return *kernels_;
  }

  template <typename... Arguments>
  void launch(CUfunction kernel, unsigned blocks, unsigned threads, Arguments... arguments) {
    std::array<void*, sizeof...(arguments)> addresses{&arguments...};
    const Context::Scope scope(context_);
    driver_.launch_kernel(kernel, blocks, 1U, 1U, threads, 1U, 1U, 0U, stream_, addresses.data(),
                          nullptr);
  }

  const Driver& driver_ = driver();
  Context& context_;
  const Context::Kernels* kernels_ = nullptr;
  CUstream stream_ = nullptr;
  /// For two open marks, and the last that was awaited.
  std::array<CUevent, 3> events_{};
  std::size_t marked_ = 0;
  std::size_t awaited_ = 0;
};

}  // namespace

std::unique_ptr<Stream> make_stream(Context& context) {
  return std::make_unique<DriverStream>(context);
}

}  // namespace gpupath::gpu
