#include "transport/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "transport/nics.hpp"

namespace gpupath::transport {
namespace {

void overlay(Environment& base, const Environment& top) {
  for (const auto& [name, value] : top) base[name] = value;
}

Environment path_settings(RequestedPath path, const Endpoint& endpoint) {
  // UCX warns about a transport that is named but absent, so CUDA is named only beside a GPU.
  const auto allow = [&](const std::string& host, const std::string& gpu) {
    return Environment{{"UCX_TLS", endpoint.rank.gpu ? host + "," + gpu : host}};
  };
  // A deny list leaves UCX its choice of rc, dc and srd, and gdr_copy where that is installed.
  Environment nic_only{{"UCX_TLS", "^tcp,sm,cuda_ipc"}};
  switch (path) {
    case RequestedPath::automatic: return {};
    case RequestedPath::rdma: return nic_only;
    case RequestedPath::gdr:
      nic_only["UCX_RNDV_SCHEME"] = "get_zcopy";  // Left alone, UCX may pipeline through the host.
      // A host without GDR drops its NIC on `yes`, so only the ranks that need GDR demand it.
      if (endpoint.holds_gpu_memory) nic_only["UCX_IB_GPU_DIRECT_RDMA"] = "yes";
      return nic_only;
    case RequestedPath::staged:
      // UCX before 1.18 ignores the last one, and always stages through the host.
      return {{"UCX_TLS", "^cuda_ipc"},
              {"UCX_IB_GPU_DIRECT_RDMA", "no"},
              {"UCX_RNDV_FRAG_MEM_TYPES", "host"}};
    case RequestedPath::ipc: {
      auto ipc = allow("sm,self", "cuda_copy,cuda_ipc");
      ipc["UCX_RNDV_PIPELINE_SHM_ENABLE"] = "n";  // Else UCX stages smaller messages.
      return ipc;
    }
    case RequestedPath::shm: return allow("sm,self", "cuda_copy");
    case RequestedPath::tcp: return allow("tcp,self", "cuda_copy");
  }
  return {};
}

}  // namespace

Environment settings(const Transport& transport, const Endpoint& endpoint,
                     const Environment& ambient) {
  Environment env;
  const auto options = options_on(transport, endpoint.node.name);
  const auto devices = choose_devices(transport, endpoint.node, endpoint.rank).names;
  if (!devices.empty()) env["UCX_NET_DEVICES"] = join(devices, ",");
  for (const auto& [name, value] : ambient) {
    if (name.starts_with("UCX_")) env[name] = value;
  }
  // Unless forced, UCX silently loses to ob1 on a machine without InfiniBand.
  overlay(env, {{"OMPI_MCA_pml", "ucx"},
                {"OMPI_MCA_pml_ucx_tls", "any"},
                {"OMPI_MCA_pml_ucx_devices", "any"},
                {"OMPI_MCA_btl", "self"}});
  // conda-forge's Open MPI has this off by default.
  if (endpoint.rank.gpu) env["OMPI_MCA_opal_cuda_support"] = "1";
  if (endpoint.rank.shares_cpus) env["OMPI_MCA_mpi_yield_when_idle"] = "1";
  if (endpoint.sends_eagerly) env["UCX_RNDV_THRESH"] = "inf";
  overlay(env, path_settings(transport.path, endpoint));
  if (!devices.empty() && (options.nic || options.rails))
    env["UCX_NET_DEVICES"] = join(devices, ",");
  if (options.rails) env["UCX_MAX_RNDV_RAILS"] = std::to_string(*options.rails);
  overlay(env, options.env);
  return env;
}

bool must_send_eagerly(RequestedPath path, const Node& sender, const Node& receiver) {
  if (std::ranges::any_of(receiver.gpus, &std::string::empty, &Gpu::unusable)) return false;
  return path == RequestedPath::tcp || path == RequestedPath::staged ||
         working_nics(sender).empty() || working_nics(receiver).empty() ||
         std::ranges::none_of(sender.gpus,
                              [&](const Gpu& gpu) { return gdr_obstacle(sender, gpu).empty(); });
}

bool needs_rdma(RequestedPath path) {
  return path == RequestedPath::gdr || path == RequestedPath::rdma;
}

std::string gdr_obstacle(const Node& node, const Gpu& gpu) {
  if (gpu.dmabuf == true) return {};
  if (gpu.gdr == false || (!gpu.gdr && contains(gpu.name, "GeForce"))) {
    return fmt::format("the {} in {} cannot do GPUDirect RDMA", gpu.name, node.name);
  }
  if (node.peer_memory == false) {
    return fmt::format(
        "{} has neither a peer-memory module nor dmabuf; run 'modprobe nvidia_peermem' there",
        node.name);
  }
  return {};
}

bool is_intra_node_only(RequestedPath path) {
  return path == RequestedPath::ipc || path == RequestedPath::shm;
}

std::optional<std::string> obstacle(RequestedPath path, Scope scope, const Node& node) {
  if (is_intra_node_only(path) && scope == Scope::inter_node) {
    return fmt::format("{} works only inside a node", name_of(path));
  }
  if (!needs_rdma(path) || !working_nics(node).empty()) return std::nullopt;
  const bool all_down = std::ranges::any_of(node.nics, &Nic::verbs);
  return fmt::format("{} needs an RDMA NIC, and {} has {}", name_of(path), node.name,
                     all_down ? "none whose port is up" : "no verbs device");
}

}  // namespace gpupath::transport
