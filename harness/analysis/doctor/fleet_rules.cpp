#include <set>

#include "analysis/compare/traits.hpp"
#include "analysis/doctor/rule.hpp"
#include "analysis/figures/contention.hpp"
#include "model/all_pairs.hpp"

namespace gpupath::doctor {
namespace {

using enum Severity;

using analysis::PairCell;
using analysis::PairMatrix;

/// What one all-pairs test shows, from the gravest explanation to the least.
class Matrix {
 public:
  Matrix(const Cluster& cluster, const PairMatrix& matrix, analysis::HostRanking ranking)
      : cluster_(cluster), matrix_(matrix), ranking_(std::move(ranking)) {
    find_switches();
    find_hosts();
  }

  /// Leaf switches whose hosts are slow with outsiders, but not with each other.
  std::map<std::string, double> switches;
  std::vector<analysis::HostFigures> hosts;
  /// Slow in their rounds, and neither confirmed nor cleared alone, as when a run was cut short.
  std::vector<analysis::HostFigures> suspects;

  [[nodiscard]] const PairMatrix& matrix() const { return matrix_; }
  [[nodiscard]] double typical() const { return ranking_.typical; }

  [[nodiscard]] std::vector<PairCell> links() const {
    std::vector<PairCell> found;
    std::ranges::copy_if(matrix_.cells, std::back_inserter(found), [&](const PairCell& cell) {
      const auto is_end = [&](const auto& host) {
        return host.host == cell.from || host.host == cell.to;
      };
      return is_slow_alone(cell) && !crosses_slow_switch(cell) &&
             std::ranges::none_of(hosts, is_end) && std::ranges::none_of(suspects, is_end);
    });
    return found;
  }

 private:
  [[nodiscard]] double share(const PairCell& cell) const {
    return matrix_.advantage(cell.figure(), ranking_.typical);
  }

  /// Slowness in a round may be a shared uplink's. Under four hosts, every pair ran alone.
  [[nodiscard]] bool is_slow_alone(const PairCell& cell) const {
    return (ranking_.hosts.size() < 4 || !std::isnan(cell.alone)) &&
           share(cell) < slow_pair_threshold;
  }

  [[nodiscard]] const std::string& leaf(std::uint32_t host) const {
    return cluster_.nodes[host].leaf_switch;
  }
  [[nodiscard]] bool crosses_slow_switch(const PairCell& cell) const {
    return leaf(cell.from) != leaf(cell.to) &&
           (switches.contains(leaf(cell.from)) || switches.contains(leaf(cell.to)));
  }

  void find_switches() {
    struct Tally {
      std::size_t inside = 0, slow_inside = 0, across = 0, slow_across = 0, confirmed = 0;
      double shares = 0;
    };
    std::map<std::string_view, Tally> tallies;
    for (const auto& cell : matrix_.cells) {
      if (leaf(cell.from).empty() || leaf(cell.to).empty() || std::isnan(cell.figure())) continue;
      const std::size_t slow = share(cell) < slow_pair_threshold ? 1 : 0;
      for (const auto end : {cell.from, cell.to}) {
        auto& tally = tallies[leaf(end)];
        const bool inside = leaf(cell.from) == leaf(cell.to);
        ++(inside ? tally.inside : tally.across);
        (inside ? tally.slow_inside : tally.slow_across) += slow;
        if (!inside && is_slow_alone(cell)) {
          ++tally.confirmed;
          tally.shares += share(cell);
        }
      }
    }
    for (const auto& [name, tally] : tallies) {
      if (2 * tally.slow_inside < tally.inside && 10 * tally.slow_across >= 9 * tally.across &&
          tally.confirmed >= 2)
        switches[std::string(name)] = tally.shares / static_cast<double>(tally.confirmed);
    }
  }

  void find_hosts() {
    std::map<std::uint32_t, std::set<std::uint32_t>> slow_with;
    std::map<std::uint32_t, std::set<std::uint32_t>> unconfirmed_with;
    std::set<std::uint32_t> cleared;
    for (const auto& cell : matrix_.cells) {
      if (crosses_slow_switch(cell)) continue;
      if (share(cell) < slow_pair_threshold) {
        auto& partners = is_slow_alone(cell) ? slow_with : unconfirmed_with;
        partners[cell.from].insert(cell.to);
        partners[cell.to].insert(cell.from);
      } else if (!std::isnan(cell.alone)) {
        cleared.insert({cell.from, cell.to});
      }
    }
    for (const auto& each : ranking_.hosts) {
      if (!(each.share < slow_pair_threshold)) continue;
      if (slow_with[each.host].size() >= 2) {
        hosts.push_back(each);
      } else if (unconfirmed_with[each.host].size() >= 2 && !cleared.contains(each.host)) {
        suspects.push_back(each);
      }
    }
  }

  const Cluster& cluster_;
  const PairMatrix& matrix_;
  analysis::HostRanking ranking_;
};

std::vector<Matrix> matrices_of(const RuleInput& input) {
  std::vector<Matrix> all;
  for (const auto& matrix : input.summary.matrices) {
    // Latency differs with the number of switches on the way, by design.
    if (matrix.example.metric != Metric::bandwidth) continue;
    if (auto ranking = analysis::rank_hosts(matrix))
      all.emplace_back(input.summary.info.cluster, matrix, std::move(*ranking));
  }
  return all;
}

bool uses_gpus(const PairMatrix& matrix) {
  return !gpus_of(matrix.example).empty();
}

void slow_host(const RuleInput& input, RuleOutput& out) {
  const auto all = matrices_of(input);
  std::map<std::uint32_t, std::vector<std::pair<const Matrix*, analysis::HostFigures>>> slow;
  for (const auto& each : all) {
    for (const auto& host_figures : each.hosts)
      slow[host_figures.host].emplace_back(&each, host_figures);
  }
  const bool has_host_memory = !std::ranges::all_of(all, uses_gpus, &Matrix::matrix);
  for (const auto& [host, found] : slow) {
    const auto& name = input.hosts[host].node.name;
    const auto& [matrix, host_figures] =
        std::ranges::min(found, {}, [](const auto& each) { return each.second.share; });
    Words rails;
    for (const auto& each : found)
      add_once(rails, std::to_string(each.first->matrix().example.messages()->rail));
    const bool only_gpus = has_host_memory && std::ranges::all_of(found, [](const auto& each) {
                             return uses_gpus(each.first->matrix());
                           });
    const auto subject = found.size() == all.size()
                             ? name
                             : fmt::format("the {} of rail {} on {}", only_gpus ? "GPU" : "NIC",
                                           join(rails, ", "), name);
    out.add(
        problem, subject,
        fmt::format("With most partners, also when measured alone, it sends at {} GB/s and "
                    "receives at {}, where {} is typical.",
                    rounded(host_figures.sending), rounded(host_figures.receiving),
                    rounded(matrix->typical())),
        only_gpus
            ? "Host memory is fine there, so check that GPU's PCIe link and its path to the NIC."
            : "Drain it, and check its cable, port rate and PCIe link.",
        1 / host_figures.share);
  }
}

void unconfirmed_host(const RuleInput& input, RuleOutput& out) {
  std::set<std::uint32_t> told;
  for (const auto& each : matrices_of(input)) {
    for (const auto& host_figures : each.suspects) {
      if (!told.insert(host_figures.host).second) continue;
      out.add(warning, input.hosts[host_figures.host].node.name,
              fmt::format("On rail {} it sends at {} GB/s and receives at {}, where {} is "
                          "typical. Its pairs were not measured again alone, so a shared uplink "
                          "may be why.",
                          each.matrix().example.messages()->rail, rounded(host_figures.sending),
                          rounded(host_figures.receiving), rounded(each.typical())),
              "Finish the run with --resume, or run all-pairs on this host and two others.",
              1 / host_figures.share);
    }
  }
}

void slow_switch(const RuleInput& input, RuleOutput& out) {
  for (const auto& each : matrices_of(input)) {
    for (const auto& [name, share] : each.switches) {
      out.add(problem,
              fmt::format("switch {}, rail {}", name, each.matrix().example.messages()->rail),
              fmt::format("Its hosts are normal with each other, but reach {:.0f}% of the "
                          "typical figure with others, also when measured alone.",
                          100 * share),
              "Check that switch's uplinks.", 1 / share);
    }
  }
}

void slow_link(const RuleInput& input, RuleOutput& out) {
  for (const auto& each : matrices_of(input)) {
    const auto links = each.links();
    if (links.empty()) continue;
    Words pairs;
    for (const auto& cell : links)
      pairs.push_back(input.hosts[cell.from].node.name + "->" + input.hosts[cell.to].node.name);
    const double worst = std::ranges::min(links, {}, &PairCell::figure).figure();
    out.add(warning, some_of(pairs),
            fmt::format("On rail {}, as low as {} GB/s when measured alone, where {} is typical; "
                        "both ends are normal with other partners.",
                        each.matrix().example.messages()->rail, rounded(worst),
                        rounded(each.typical())),
            "Check the links between the switches on that route.", each.typical() / worst);
  }
}

void slow_gpu(const RuleInput& input, RuleOutput& out) {
  const auto& cluster = input.summary.info.cluster;
  const auto test_of = [&](const CaseResult& each) {
    const auto& subject = each.subject;
    const auto& who = subject.participants.front();
    if (!analysis::is_gpu_set(each) || subject.participants.size() > 1 ||
        analysis::host_memory_of(subject) != MemoryKind::pinned || subject.local()->load ||
        subject.local()->numa.kind != NumaSide::Kind::local || subject.size.count < 1U << 20U ||
        who.rank >= cluster.ranks.size())
      return std::string();
    const auto& gpus = cluster.nodes[cluster.ranks[who.rank].node].gpus;
    auto bare = subject;
    bare.participants.clear();
    return case_id(bare) + (*who.gpu < gpus.size() ? gpus[*who.gpu].name : "");
  };
  std::set<std::string> told;
  for (auto& results : group(input.measured, test_of)) {
    std::ranges::sort(results, {}, figure_of);
    const double typical = figure_of(results[results.size() / 2]);
    for (const auto* each : results) {
      const auto name = describe(each->subject.participants.front());
      if (results.size() < 3 || figure_of(each) >= 0.75 * typical || !told.insert(name).second)
        continue;
      out.add(warning, name,
              fmt::format("Alone, it copies {} at {} GB/s, and like GPUs at {}.",
                          setting(*each, "direction"), rounded(figure_of(each)), rounded(typical)),
              "Check its PCIe link under load, and its NUMA node.", typical / figure_of(each));
    }
  }
}

void odd_node(const RuleInput& input, RuleOutput& out) {
  // Pasted text tells too little of a host to compare it.
  if (input.hosts.size() < 3 ||
      std::ranges::any_of(input.hosts, [](const Host& host) { return host.node.numa.empty(); }))
    return;
  std::map<std::string, std::map<std::string, Words>> hosts_with;
  for (const auto& host : input.hosts) {
    for (const auto& [trait, value] : analysis::traits_of(host.node))
      hosts_with[trait][value].push_back(host.node.name);
  }
  for (const auto& [trait, values] : hosts_with) {
    const auto usual =
        std::ranges::max_element(values, {}, [](const auto& entry) { return entry.second.size(); });
    for (const auto& [value, hosts] : values) {
      if (value == usual->first || 2 * usual->second.size() <= input.hosts.size()) continue;
      out.add(warning, some_of(hosts),
              fmt::format("Its {} is {}, where {} have {}.", trait, value.empty() ? "none" : value,
                          counted(usual->second.size(), "other host"), usual->first),
              "Bring it into line, unless it is meant to differ.");
    }
  }
}

}  // namespace

std::vector<Rule> fleet_rules() {
  return {{"slow-host", nullptr, slow_host},     {"slow-in-company", nullptr, unconfirmed_host},
          {"slow-switch", nullptr, slow_switch}, {"slow-link", nullptr, slow_link},
          {"slow-gpu", nullptr, slow_gpu},       {"odd-node", nullptr, odd_node}};
}

}  // namespace gpupath::doctor
