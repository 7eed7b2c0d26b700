// A rank's life: it opens its GPU, joins MPI, and takes its part in each job.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>

#include "core/messages.hpp"
#include "engine/benchmark.hpp"
#include "engine/gpu_pool.hpp"
#include "mpi/communicator.hpp"
#include "topology/binding.hpp"

namespace gpupath::engine {

class Worker {
 public:
  /// `program` is gpupath.
  Worker(std::span<const Benchmark> benchmarks, const std::optional<std::string>& gpu_bus_id,
         std::filesystem::path program);

  [[nodiscard]] const mpi::Communicator& world() const { return world_; }

  /// Collective. Rank 0 draws jobs from `next` until it gives none, and hands each result to
  /// `deliver`; other ranks call neither. If either throws, all throw AgreedFailure.
  void serve(const std::function<std::optional<Job>()>& next,
             const std::function<void(Measurement)>& deliver);

 private:
  /// Collective over the job's members; complete on the first of them.
  Measurement measure(const mpi::Communicator& group, const Job& job);

  std::span<const Benchmark> benchmarks_;
  std::filesystem::path program_;
  topology::Binding binding_;
  // In this order: UCX binds to the GPU whose context is current in MPI_Init.
  GpuPool gpus_;
  mpi::Runtime runtime_;
  mpi::Communicator world_ = mpi::Communicator::world();
};

}  // namespace gpupath::engine
