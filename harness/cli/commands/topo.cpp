#include <iostream>

#include "cli/commands/commands.hpp"
#include "cli/inputs.hpp"
#include "report/formats/topology_view.hpp"

namespace gpupath::cli {

ExitStatus execute(const TopoOptions& options) {
  (options.json ? report::print_topology_json : report::print_topology)(
      std::cout, load_node(options.topology));
  return ExitStatus::fine;
}

}  // namespace gpupath::cli
