// Measures a health check's cases in one process, without MPI, which needs a launcher and files.
#pragma once

#include <map>

#include "gpu/device.hpp"
#include "model/records.hpp"
#include "topology/binding.hpp"

namespace gpupath::health {

class Measurer {
 public:
  explicit Measurer(const Cluster& cluster) : cluster_(cluster), node_(cluster.nodes.front()) {}

  /// Opens the case's GPUs, which can take seconds. A failure shows in `measure`.
  void prepare(const Case& subject);
  /// Of a case from `plan_cases`. It checks the bytes that arrived.
  Measurement measure(const Case& subject);

 private:
  gpu::Device& device(unsigned gpu);
  std::unique_ptr<Buffer> allocate(const Participant& who, MemoryKind kind, Bytes size);
  void measure_copy(Measurement& result);
  void measure_loopback(Measurement& result);

  const Cluster& cluster_;
  const Node& node_;
  topology::Binding binding_;
  std::map<unsigned, std::unique_ptr<gpu::Device>> devices_;
};

}  // namespace gpupath::health
