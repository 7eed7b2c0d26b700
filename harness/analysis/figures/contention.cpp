#include "analysis/figures/contention.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "model/hardware/distance.hpp"

namespace gpupath::analysis {
namespace {

using Edges = std::set<std::pair<unsigned, unsigned>>;

GpuGroups components(const std::set<unsigned>& gpus, const Edges& edges) {
  std::map<unsigned, unsigned> group_of;
  for (const auto gpu : gpus) group_of[gpu] = gpu;
  for (const auto& [first, second] : edges) {
    const auto [kept, joined] = std::minmax({group_of[first], group_of[second]});
    for (auto& entry : group_of) entry.second = entry.second == joined ? kept : entry.second;
  }
  std::map<unsigned, std::vector<unsigned>> members;
  for (const auto& [gpu, group] : group_of) members[group].push_back(gpu);
  GpuGroups groups;
  for (auto& entry : members) groups.push_back(std::move(entry.second));
  return groups;
}

/// By the top of the pair's interval, so that noise alone does not make a group.
bool shares(const CaseResult& pair) {
  const auto& figures = *pair.figures;
  const bool tight = figures.interval && figures.coverage == Coverage::samples;
  return (tight ? figures.interval->high : figures.median) <
         sharing_threshold * (pair.alone[0] + pair.alone[1]);
}

std::optional<GpuGroups> switch_groups(const Cluster& cluster, const std::string& host,
                                       const std::set<unsigned>& gpus) {
  const auto node = std::ranges::find(cluster.nodes, host, &Node::name);
  Edges edges;
  for (const auto first : gpus) {
    if (node == cluster.nodes.end() || first >= node->gpus.size() ||
        node->gpus[first].pci.bridges.empty())
      return std::nullopt;
    for (auto second = gpus.begin(); *second != first; ++second) {
      if (share_a_switch(node->gpus[first].pci, node->gpus[*second].pci))
        edges.emplace(*second, first);
    }
  }
  return components(gpus, edges);
}

std::optional<Sharing> infer(const Cluster& cluster, const std::vector<const CaseResult*>& cases) {
  std::set<unsigned> gpus;
  Edges measured;
  Edges sharing;
  for (const auto* each : cases) {
    const auto set = gpus_of(each->subject);
    gpus.insert(set.begin(), set.end());
    if (set.size() != 2 || each->alone.empty()) continue;
    measured.emplace(set[0], set[1]);
    if (shares(*each)) sharing.emplace(set[0], set[1]);
  }
  const auto pairs_among = [](std::size_t count) { return count * (count - 1) / 2; };
  if (measured.empty() || measured.size() != pairs_among(gpus.size())) return std::nullopt;

  Sharing result{cases.front(), components(gpus, sharing)};
  std::size_t inside = 0;
  for (const auto& group : result.measured) inside += pairs_among(group.size());
  result.consistent = inside == sharing.size();
  result.by_topology =
      switch_groups(cluster, cases.front()->subject.participants.front().host, gpus);
  return result;
}

}  // namespace

bool is_gpu_set(const CaseResult& result) {
  const auto& subject = result.subject;
  return result.figures && subject.local() && subject.local()->layout == Layout::gpu_set &&
         subject.metric == Metric::bandwidth &&
         gpus_of(subject).size() == subject.participants.size();
}

std::string experiment_of(const Case& subject) {
  auto bare = subject;
  bare.participants = {{subject.participants.front().host, 0, std::nullopt}};
  return case_id(bare);
}

void add_alone_figures(std::vector<CaseResult>& cases) {
  std::map<std::string, std::map<unsigned, double>> alone;
  for (const auto& each : cases) {
    if (!is_gpu_set(each) || each.subject.participants.size() > 1) continue;
    alone[experiment_of(each.subject)][gpus_of(each.subject).front()] = each.figures->median;
  }
  for (auto& each : cases) {
    if (!is_gpu_set(each) || each.subject.participants.size() == 1) continue;
    const auto& known = alone[experiment_of(each.subject)];
    const auto gpus = gpus_of(each.subject);
    if (!std::ranges::all_of(gpus, [&](unsigned gpu) { return known.contains(gpu); })) continue;
    for (const auto gpu : gpus) each.alone.push_back(known.at(gpu));
  }
}

std::vector<double> slowdowns(const CaseResult& result) {
  auto ratios = result.alone;
  if (ratios.empty()) return ratios;
  std::ranges::transform(ratios, figure_of_each(result.subject, *result.figures), ratios.begin(),
                         std::divides{});
  return ratios;
}

double fairness(const std::vector<double>& figures) {
  const double sum = std::accumulate(figures.begin(), figures.end(), 0.0);
  const double squares = std::inner_product(figures.begin(), figures.end(), figures.begin(), 0.0);
  return squares == 0 ? 1 : sum * sum / (static_cast<double>(figures.size()) * squares);
}

std::vector<Sharing> sharing_groups(const Summary& summary) {
  std::map<std::string, std::vector<const CaseResult*>> experiments;
  for (const auto& each : summary.cases) {
    if (is_gpu_set(each)) experiments[experiment_of(each.subject)].push_back(&each);
  }
  std::vector<Sharing> found;
  for (const auto& entry : experiments) {
    if (auto sharing = infer(summary.info.cluster, entry.second))
      found.push_back(std::move(*sharing));
  }
  return found;
}

}  // namespace gpupath::analysis
