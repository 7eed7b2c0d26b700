#include "analysis/verdict/evidence.hpp"

#include <algorithm>
#include <cmath>

#include "model/hardware/fabrics.hpp"

namespace gpupath::analysis {

TestArea area_of(const Case& subject) {
  if (is_between_hosts(subject)) return TestArea::network;
  return gpus_of(subject).empty() ? TestArea::host : TestArea::gpu;
}

Evidence::Evidence(const Summary& its_summary)
    : summary(its_summary), nodes(summary.info.cluster.nodes), areas(nodes.size()) {
  for (std::uint32_t i = 0; i < nodes.size(); ++i) {
    positions_[nodes[i].name] = i;
    for (const auto& alias : nodes[i].aliases) positions_[alias] = i;
  }
  const auto share = [](const CaseResult* each) {
    return each->figures->median / each->ceiling->rates.high;
  };
  std::map<std::string, const CaseResult*> peaks;
  for (const auto& each : summary.cases) {
    if (!each.ceiling || !each.ceiling->verdict ||
        (each.subject.local() && each.subject.local()->load))
      continue;
    auto& peak = peaks[series_id(each.subject)];
    if (peak == nullptr || share(&each) > share(peak)) peak = &each;
  }
  for (const auto& entry : peaks) {
    if (entry.second->ceiling->verdict == Rating::low) low_peaks_.insert(entry.second);
  }
}

void Evidence::add(Fault fault) {
  if (fault.place == Place::host && fault.state == State::faulty)
    faulty_.insert(fault.hosts.front());
  faults.push_back(std::move(fault));
}

Words Evidence::clear_hosts() const {
  Words hosts;
  for (const auto& node : nodes) {
    if (!is_faulty(node.name)) hosts.push_back(node.name);
  }
  return hosts;
}

std::optional<std::uint32_t> Evidence::position_of(const std::string& host) const {
  const auto found = positions_.find(host);
  return found != positions_.end() ? std::optional(found->second) : std::nullopt;
}

std::string kind_of(const Node& node, const Case& subject) {
  auto kind = node.cpu_model;
  if (const auto fabric = is_between_hosts(subject) ? find_fabric(node) : Fabric{}; !fabric.empty())
    kind += " " + node.nics[fabric.front()].model;
  const auto usable = std::ranges::find(node.gpus, "", &Gpu::unusable);
  if (!gpus_of(subject).empty() && usable != node.gpus.end()) kind += " " + usable->name;
  return kind;
}

bool is_beyond_noise(double share, const std::vector<double>& peers) {
  if (peers.size() < 2) return false;
  if (share < 0.5 * std::ranges::min(peers)) return true;
  const double spread = robust_spread(peers);
  // A few peers can lie close together by chance.
  if (peers.size() < 8) return -std::log(share) > std::max(6 * spread, 0.15);
  // The slowest of many healthy parts lies further out than the slowest of a few.
  const double deviations = 3.3 + 0.33 * std::log(static_cast<double>(peers.size()));
  return -std::log(share) > deviations * spread;
}

std::size_t count_measured(const Summary& summary) {
  auto count = std::ranges::count_if(
      summary.cases, [](auto& each) { return each.figures && !is_retest(each.subject); });
  for (const auto& matrix : summary.matrices)
    count +=
        std::ranges::count_if(matrix.cells, [](auto& cell) { return !std::isnan(cell.in_round); });
  return static_cast<std::size_t>(count);
}

}  // namespace gpupath::analysis
