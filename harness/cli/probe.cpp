#include "topology/probe.hpp"

#include <iostream>

#include "cli/commands.hpp"
#include "core/serialization.hpp"

namespace gpupath::cli {

ExitStatus execute(const ProbeOptions& /*options*/) {
  const auto node = topology::probe_this_machine(topology::CpuLimit::affinity);
  std::cout << '\n' << frame::node << encode(node) << '\n';
  return ExitStatus::fine;
}

}  // namespace gpupath::cli
