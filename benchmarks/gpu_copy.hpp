// What memcpy and peer share: a GPU moves or reads bytes, by its copy engine or by a kernel.
#pragma once

#include <string>
#include <vector>

#include "engine/benchmark.hpp"

namespace gpupath::benchmarks {

struct CopyRoute {
  struct End {
    std::size_t role;
    MemoryKind kind;
  };

  std::string name;
  End from;
  End to;
  /// The participant whose GPU does the work.
  std::size_t mover;
  /// The participant whose CPUs start it, and that it counts to.
  std::size_t owner;
};

class GpuCopy {
 public:
  explicit GpuCopy(const Parameters& parameters);

  /// `engine`, `streams` and `measure`.
  static std::vector<Axis> axes();

  [[nodiscard]] bool by_kernel() const { return by_kernel_; }
  [[nodiscard]] Variant variant(Bytes bandwidth_size) const;
  [[nodiscard]] Demand demand(const Case& subject, const std::vector<CopyRoute>& routes,
                              std::size_t role) const;
  [[nodiscard]] std::string obstacle(const Case& subject,
                                     const std::vector<CopyRoute>& routes) const;
  /// A flow for each thread of each route that this process owns.
  [[nodiscard]] engine::Flows flows(engine::LocalBench& bench,
                                    const std::vector<CopyRoute>& routes) const;

 private:
  [[nodiscard]] bool chases() const { return by_kernel_ && metric_ == Metric::latency; }
  [[nodiscard]] engine::Flow copy_flow(engine::LocalBench& bench, const CopyRoute& route) const;

  bool by_kernel_;
  Metric metric_;
  unsigned streams_ = 1;
};

/// "GPU3".
std::string gpu_name(const Case& subject, std::size_t role);

}  // namespace gpupath::benchmarks
