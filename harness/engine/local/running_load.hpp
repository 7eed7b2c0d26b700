// A background load, which runs from its start until it is destroyed.
#pragma once

#include <filesystem>
#include <memory>

#include "engine/local/local_resources.hpp"

namespace gpupath::engine {

class RunningLoad {
 public:
  RunningLoad() = default;
  RunningLoad(const RunningLoad&) = delete;
  RunningLoad& operator=(const RunningLoad&) = delete;
  virtual ~RunningLoad() = default;

  /// The work so far, in the load's own unit. Throws if the load has failed.
  virtual double done() = 0;
};

// Both return once the load is at work.

/// In processes, as other users' work would be: threads that map memory would also hold up this
/// rank's page faults. They end when this process does, however it ends. `program` is gpupath.
std::unique_ptr<RunningLoad> start_cpu_load(const Load& load, const std::filesystem::path& program);

/// Kernels on the GPU of each participant that this process runs, in its own context.
std::unique_ptr<RunningLoad> start_gpu_load(const Load& load, LocalResources& resources);

}  // namespace gpupath::engine
