#include "model/like_hosts.hpp"

#include <algorithm>

#include "model/hardware/fabrics.hpp"

namespace gpupath {

HostKind kind_of(const Node& node, const Case& subject) {
  HostKind kind{{}, {}, node.cpu_model};
  if (const auto fabric = is_between_hosts(subject) ? find_fabric(node) : Fabric{}; !fabric.empty())
    kind.nic = node.nics[fabric.front()].model;
  const auto usable = std::ranges::find(node.gpus, "", &Gpu::unusable);
  if (!gpus_of(subject).empty() && usable != node.gpus.end()) kind.gpu = usable->name;
  return kind;
}

}  // namespace gpupath
