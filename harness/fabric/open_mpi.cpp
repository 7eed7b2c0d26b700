#include "fabric/open_mpi.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gpupath::fabric {

Words mpirun_arguments(const Mpirun& mpirun, const Words& hosts, const Words& forwarded_variables,
                       const Words& command) {
  // gpupath binds the ranks itself, and may need more of them than mpirun counts cores.
  Words arguments{mpirun.path, "--bind-to", "none", "--oversubscribe"};
  if (mpirun.as_root) arguments.emplace_back("--allow-run-as-root");
  // Open MPI 5 holds back the start of a long line, and may then put it before another stream's.
  if (mpirun.major_version >= 5) append(arguments, {"--output", ":raw"});
  // A context for each host, since that alone fixes the order of ranks in Open MPI 4 and 5 alike.
  for (auto first = hosts.begin(); first != hosts.end();) {
    const auto last = std::find_if(first, hosts.end(), [&](auto& host) { return host != *first; });
    if (first != hosts.begin()) arguments.emplace_back(":");
    append(arguments, {"-n", std::to_string(last - first)});
    if (!first->empty()) append(arguments, {"--host", fmt::format("{}:{}", *first, last - first)});
    for (const auto& name : forwarded_variables) append(arguments, {"-x", name});
    append(arguments, command);
    first = last;
  }
  return arguments;
}

LineKind classify_line(std::string_view line) {
  const auto has = [&](std::string_view part) { return contains(line, part); };
  if (has("unable to launch the specified application") ||
      has("unable to find the specified executable"))
    return LineKind::missing_program;
  if (has("UCX  ERROR") || has("Caught signal")) return LineKind::error;
  if (has("on signal") || has("noticed that process")) return LineKind::signal_notice;
  if (has("UCX  INFO") || line.ends_with('|') || line.ends_with('+')) return LineKind::routine;
  return has("UCX  WARN") || has("UCX  DIAG") ? LineKind::warning : LineKind::other;
}

}  // namespace gpupath::fabric
