// A rank's life: it opens its GPU, joins MPI, and takes its part in each job.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "core/messages.hpp"
#include "engine/benchmark.hpp"
#include "mpi/communicator.hpp"
#include "topology/binding.hpp"

namespace gpupath::engine {

class Worker {
 public:
  /// A GPU that will not open fails only the cases that need it.
  Worker(std::span<const Benchmark> benchmarks, const std::optional<std::string>& gpu_bus_id);

  [[nodiscard]] const mpi::Communicator& world() const { return world_; }

  /// Collective. Rank 0 draws jobs from `next` until it gives none, and hands each result to
  /// `deliver`; other ranks call neither. If either throws, all throw AgreedFailure.
  void serve(const std::function<std::optional<Job>()>& next,
             const std::function<void(Measurement)>& deliver);

 private:
  struct OpenGpu {
    explicit OpenGpu(const std::optional<std::string>& bus_id);

    std::unique_ptr<cuda::Device> device;
    std::exception_ptr failure;
  };

  /// Collective over the participants; complete on the first of them.
  Measurement measure(const mpi::Communicator& group, const Case& subject);
  /// Throws if the case needs a GPU in a way that this rank cannot provide.
  void require_gpu_support(const Case& subject, std::size_t role);
  [[nodiscard]] Placement read_placement(std::span<const View> host_views, bool uses_gpu) const;

  std::span<const Benchmark> benchmarks_;
  topology::Binding binding_;
  // In this order: UCX binds to the GPU whose context is current in MPI_Init.
  OpenGpu gpu_;
  mpi::Runtime runtime_;
  mpi::Communicator world_ = mpi::Communicator::world();
  std::optional<std::string> gpu_memory_obstacle_;
};

}  // namespace gpupath::engine
