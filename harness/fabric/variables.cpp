#include "fabric/variables.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace gpupath::fabric {

bool bears_on_figures(std::string_view name) {
  return name.starts_with("UCX_") && !name.starts_with("UCX_LOG_") && name != "UCX_PROTO_INFO";
}

bool configures_mpi(std::string_view name) {
  return name.starts_with("OMPI_");
}

bool is_recordable(std::string_view name) {
  return std::ranges::any_of(
      in_order("UCX_", "NCCL_", "GPUPATH_NCCL", "OMPI_MCA_coll_", "OMPI_MCA_pml",
               "OMPI_MCA_opal_cuda_support", "OMPI_MCA_mpi_yield_when_idle"),
      [&](std::string_view prefix) { return name.starts_with(prefix); });
}

void hide_values(Environment& env) {
  for (auto& [name, value] : env) {
    if (!is_recordable(name)) value = hidden_value;
  }
}

void hide_values(Transport& transport) {
  hide_values(transport.options.env);
  for (auto& each : transport.overrides) hide_values(each.options.env);
}

std::string variable_obstacle(const std::string& name) {
  if ((lowercase(name).starts_with("ucx_") || lowercase(name).starts_with("nccl_")) &&
      std::ranges::any_of(name, [](unsigned char letter) { return std::islower(letter); }))
    return fmt::format("{} ignores {}; write it in capitals",
                       lowercase(name).starts_with("ucx_") ? "UCX" : "NCCL", quote(name));
  if (name == "CUDA_VISIBLE_DEVICES" || name == "OMPI_MCA_pml" || name == "UCX_LOG_FILE")
    return fmt::format(
        "a transport cannot set {}: gpupath chooses the GPUs and the PML, and reads UCX's log",
        name);
  return {};
}

Words devices_in(const Environment& env) {
  const auto list = lookup(env, "UCX_NET_DEVICES").value_or("all");
  return list == "all" || list.starts_with('^') ? Words{} : split(list, ',');
}

Environment for_version_query(Environment env) {
  env["UCX_MEM_EVENTS"] = "no";  // Hooking memory calls takes 0.4 s.
  return env;
}

LogCapture capture_log(Environment& env, bool observe_paths) {
  LogCapture capture{{}, env.contains("UCX_LOG_LEVEL") || env.contains("UCX_PROTO_INFO")};
  std::array<int, 2> ends{};
  env["UCX_LOG_FILE"] = "stderr";
  if (::pipe(ends.data()) != 0) return capture;
  capture.pipe = ends[0];
  env["UCX_LOG_FILE"] = fmt::format("/proc/self/fd/{}", ends[1]);
  if (observe_paths) env.insert({{"UCX_PROTO_INFO", "y"}, {"UCX_LOG_LEVEL", "info"}});
  return capture;
}

}  // namespace gpupath::fabric
