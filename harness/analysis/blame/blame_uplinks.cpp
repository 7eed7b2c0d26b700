#include <map>
#include <set>

#include "analysis/blame/scales.hpp"
#include "analysis/policy.hpp"

namespace gpupath::analysis {
namespace {

/// As a side is a part in one role, an uplink here is a leaf in one role. Leaf 0 is none.
struct Uplinks {
  const Scales& scales;
  /// By part.
  std::vector<std::size_t> leaves = {};

  [[nodiscard]] std::size_t of(std::uint32_t trial, std::size_t role) const {
    return 2 * leaves[scales.test.trials[trial].ends.at(role)] + (scales.is_directed ? role : 0);
  }

  /// For each of so many: the trials that cross it, but for those that another uplink explains.
  [[nodiscard]] std::vector<Trials> telling_trials(std::size_t count) const {
    Trials crossing;
    std::vector<bool> works(count);
    for (std::uint32_t trial = 0; trial < scales.outcomes.size(); ++trial) {
      const auto [first, second] = std::minmax({of(trial, 0) / 2, of(trial, 1) / 2});
      // A host that never works explains its own trials.
      if (first == 0 || first == second || !scales.works[scales.side_of(trial, 0)] ||
          !scales.works[scales.side_of(trial, 1)])
        continue;
      crossing.push_back(trial);
      if (scales.is_clearly_normal(trial)) works[of(trial, 0)] = works[of(trial, 1)] = true;
    }
    std::vector<Trials> all(count);
    for (const auto trial : crossing) {
      for (const std::size_t role : {0U, 1U}) {
        if (works[of(trial, 1 - role)] || !works[of(trial, role)])
          all[of(trial, role)].push_back(trial);
      }
    }
    return all;
  }
};

}  // namespace

void blame_uplinks(Scales& scales, const Cluster& cluster) {
  const auto& test = scales.test;
  if (!scales.has_noise || !test.pairs_freely()) return;
  std::map<std::string, std::size_t> numbers{{"", 0}};
  Uplinks uplinks{scales};
  for (const auto& part : test.parts)
    uplinks.leaves.push_back(
        numbers.try_emplace(cluster.nodes[part.host].leaf_switch, numbers.size()).first->second);
  if (numbers.size() < 3) return;
  std::vector<double> normal;
  for (std::uint32_t trial = 0; trial < test.trials.size(); ++trial) {
    if (scales.outcomes[trial] == Outcome::normal)
      normal.push_back(test.share_of(test.trials[trial]));
  }
  const Noise noise(normal, normal, test.slow_share.value_or(0));
  const auto of_uplink = uplinks.telling_trials(2 * numbers.size());
  Trials explained;
  for (std::size_t uplink = 2; uplink < of_uplink.size(); ++uplink) {
    const auto record = scales.weigh(of_uplink[uplink]);
    std::set<std::uint32_t> own_parts;
    for (const auto trial : record.bad)
      own_parts.insert(test.trials[trial].ends.at(uplinks.of(trial, 0) == uplink ? 0 : 1));
    // A single host's trials are that host's to explain.
    if (!record.is_mostly_bad() || own_parts.size() < policy::fewest_partners ||
        record.bad_then < policy::bad_for_each_normal * record.normal_then)
      continue;
    auto& suspect = scales.blame.suspects.emplace_back(scales.suspect_from(
        Suspect::Kind::uplinks, 2 * std::size_t{*own_parts.begin()} + uplink % 2, record));
    const bool is_beyond = scales.is_beyond(noise, record, of_uplink.size());
    if (scales.shows_the_cpu()) suspect.doubt = Doubt::small_transfers;
    if (!is_beyond) suspect.doubt = Doubt::noise;
    if (scales.is_only_in_company(record)) suspect.doubt = Doubt::in_company;
    suspect.needs_retest = scales.wants_more_rounds(record, is_beyond);
    append(explained, of_uplink[uplink]);
  }
  for (const auto trial : explained) scales.outcomes[trial] = Outcome::not_judged;
}

}  // namespace gpupath::analysis
