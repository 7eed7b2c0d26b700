#include "cli/inputs.hpp"

#include <unistd.h>

#include "benchmarks/registry.hpp"
#include "build_settings.hpp"
#include "cli/installation.hpp"
#include "launch/host_probe.hpp"
#include "topology/snapshot.hpp"

namespace gpupath::cli {

LoadedConfig load_config(const ConfigOptions& options) {
  const config::Source source{
      .file = options.file.value_or("survey"),
      .text =
          options.file ? read_text_file(*options.file, "config", Bytes{1U << 20U}) : build::survey,
      .assignments = options.assignments,
      .transport = options.transport};
  return {source, config::load(source, benchmarks::specs())};
}

launch::Launcher local_launcher() {
  return {.mpirun = mpirun_program(),
          .program = gpupath_program(),
          .environment = process_environment(),
          .as_root = ::geteuid() == 0};
}

Node load_node(const std::optional<std::string>& topology_file) {
  if (topology_file) return topology::read_topology_file(*topology_file);
  return launch::probe_hosts(local_launcher(), {}, config::Config{}.timeout).front();
}

}  // namespace gpupath::cli
