#include "engine/local/flow_threads.hpp"
#include "engine/local/running_load.hpp"

namespace gpupath::engine {
namespace {

class KernelLoad final : public RunningLoad {
 public:
  KernelLoad(const Load& load, LocalResources& resources) {
    // About a millisecond, so that the load stops promptly.
    constexpr unsigned rounds = 400'000;
    for (const auto role : resources.roles()) {
      const auto result =
          resources.allocate(role, MemoryKind::device, {sizeof(float)}).kernel_view();
      for (unsigned i = 0; i < load.threads; ++i) {
        flows_.list.push_back(
            {"the GPU load", role, [this, result, &stream = resources.stream(role)] {
               const double operations = stream.burn(result, rounds);
               stream.synchronize();
               done_ += operations;
             }});
      }
    }
    threads_.emplace(flows_, Seconds{},
                     [&](std::size_t i) { resources.place_thread(flows_.list[i].role); });
    threads_->record(false);
  }

  double done() override {
    threads_->check();
    return done_;
  }

 private:
  std::atomic<double> done_ = 0;
  Flows flows_;
  std::optional<FlowThreads> threads_;
};

}  // namespace

std::unique_ptr<RunningLoad> start_gpu_load(const Load& load, LocalResources& resources) {
  auto running = std::make_unique<KernelLoad>(load, resources);
  running->done();
  return running;
}

}  // namespace gpupath::engine
