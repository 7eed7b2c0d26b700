#include "model/local_settings.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gpupath {

std::string name_of(NumaSide side) {
  return side.kind == NumaSide::Kind::node ? std::to_string(side.node) : name_of(side.kind);
}

std::string name_of(const Load& load) {
  auto name = name_of(load.kind);
  const bool usual_count = load.threads == 1 && (load.per_cpu || load.kind == LoadKind::gpu);
  if (!usual_count) name += fmt::format(":{}{}", load.threads, load.per_cpu ? "x" : "");
  if (load.placement != LoadPlacement::anywhere) name += ":" + name_of(load.placement);
  return name;
}

Bytes memory_per_worker(const Load& load) {
  if (load.kind != LoadKind::memory && load.kind != LoadKind::churn) return {};
  const std::uint64_t mebibytes = std::clamp(2048 / std::max(load.workers, 1U), 32U, 256U);
  return {mebibytes << 20U};
}

}  // namespace gpupath
