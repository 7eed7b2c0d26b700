#include "analysis/compare/fleet.hpp"

#include <algorithm>
#include <set>

#include "analysis/compare/differences.hpp"

namespace gpupath::compare {
namespace {

/// One case, by host.
using Field = std::map<std::string, Observation>;

/// Hosts are alike if their CPUs are, and their GPUs where they have any.
Environment kinds_of_hosts(std::span<const Side> sides) {
  Environment kinds;
  for (const auto& side : sides) {
    for (const auto& run : side.runs) {
      for (const auto& node : run.info.cluster.nodes)
        kinds[node.name] = node.cpu_model + (node.gpus.empty() ? "" : node.gpus.front().name);
    }
  }
  return kinds;
}

/// How far below the median a healthy host can lie, in logarithms. The spread comes from the median
/// distance, which the outliers themselves cannot widen, and is never taken for less than the noise
/// of the launches, or than 1%.
double reach_of(const std::vector<const Observation*>& measured, double centre,
                std::size_t trials) {
  std::vector<double> distances;
  std::vector<double> errors;
  for (const auto* each : measured) {
    distances.push_back(std::abs(std::log(each->figure()) - centre));
    errors.push_back(std::sqrt(each->logarithms.variance() / each->logarithms.count));
  }
  const auto hosts = static_cast<double>(measured.size());
  // For normal values; few of them lie closer to their own median.
  const double spread =
      std::max({1.4826 * median(distances) * hosts / (hosts - 1), median(errors), 0.01});
  return spread * student_reach(0.025 / static_cast<double>(trials), std::max(2.0, 0.4 * hosts));
}

class Ranker {
 public:
  Ranker(double threshold, std::size_t trials) : threshold_(threshold), trials_(trials) {}

  void add(const Field& field) {
    std::vector<const Observation*> measured;
    std::vector<double> logarithms;
    for (const auto& entry : field) {
      if (entry.second.status != Status::ok) continue;
      measured.push_back(&entry.second);
      logarithms.push_back(std::log(entry.second.figure()));
    }
    if (field.size() < smallest_fleet || 2 * measured.size() <= field.size()) return;
    const double centre = median(logarithms);
    const double reach = reach_of(measured, centre, trials_);
    const auto& typical = **std::ranges::min_element(
        measured, {}, [&](auto* each) { return std::abs(std::log(each->figure()) - centre); });
    const auto metric = typical.subject->metric;
    for (const auto& [host, seen] : field) {
      const double gain =
          (std::log(seen.figure()) - centre) * (info_of(metric).lower_is_better ? -1 : 1);
      const double share = seen.status == Status::ok ? std::exp(gain) : 0;
      const bool outlying = seen.status != Status::ok ||
                            (-gain > reach && share < Criteria{threshold_}.worst_allowed(metric));
      const auto [known, is_new] = members.try_emplace(host, Member{host});
      auto& member = known->second;
      if (is_new ||
          std::pair(!outlying, share) < std::pair(member.outlying_cases == 0, member.share))
        member = {host, seen, std::exp(centre), share, member.outlying_cases};
      if (!outlying) continue;
      ++member.outlying_cases;
      outlying_cases[host].push_back({typical, seen, {.ratio = share, .outcome = Outcome::slower}});
    }
  }

  std::map<std::string, Member> members;
  /// By host, each against the host that is typical in it.
  std::map<std::string, std::vector<ComparedCase>> outlying_cases;

 private:
  double threshold_;
  std::size_t trials_;
};

void explain_outliers(std::span<const Side> sides, Ranker& ranker) {
  if (ranker.outlying_cases.empty()) return;
  SideTraits hosts;
  for (const auto& side : sides) hosts.merge(traits_of(side, {Naming::Hosts::by_name}));
  for (const auto& [host, cases] : ranker.outlying_cases) {
    ranker.members[host].differences =
        differences_between({{"", hosts[cases.front().base.host]}}, {{"", hosts[host]}}, cases);
  }
}

}  // namespace

std::size_t Fleet::outliers() const {
  return static_cast<std::size_t>(std::ranges::count_if(members, &Member::outlying_cases));
}

Fleet rank_fleet(std::span<const Side> sides, double threshold) {
  const auto kinds = kinds_of_hosts(sides);
  Fleet fleet{threshold, {}, {}};
  std::map<std::pair<CaseKey, std::string>, Field> fields;
  std::size_t trials = 0;
  for (const auto& side : sides) {
    for (auto& seen : observe(side, {Naming::Hosts::alone})) {
      ++trials;
      fleet.simulated = fleet.simulated || seen.simulated;
      const auto [known, is_new] =
          fields[{seen.key, lookup(kinds, seen.host).value_or("")}].try_emplace(seen.host, seen);
      if (is_new) continue;
      known->second.logarithms.merge(seen.logarithms);
      append(known->second.medians, seen.medians);
    }
  }
  for (const auto& side : sides) {
    for (const auto& run : side.runs) {
      for (const auto& host : run.info.hosts) {
        if (!kinds.contains(host) &&
            std::ranges::none_of(run.info.cluster.nodes,
                                 [&](const Node& node) { return node.is_named(host); }))
          add_once(fleet.unanswered, host);
      }
    }
  }
  Ranker ranker(threshold, trials);
  for (const auto& entry : fields) ranker.add(entry.second);
  explain_outliers(sides, ranker);
  for (const auto& entry : kinds) {
    if (!ranker.members.contains(entry.first)) fleet.unranked.push_back(entry.first);
  }
  for (auto& entry : ranker.members) fleet.members.push_back(std::move(entry.second));
  std::ranges::stable_sort(fleet.members, {}, [](const Member& each) {
    return std::pair(each.outlying_cases == 0, each.share);
  });
  return fleet;
}

}  // namespace gpupath::compare
