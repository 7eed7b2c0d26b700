#include "analysis/compare/pooling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

namespace gpupath::compare {
namespace {

using Group = std::vector<ComparedCase*>;

/// The chance of a false alarm that each of the two kinds of group adds.
constexpr double chance = 0.005;

double mean_gain(const Group& group) {
  Moments gains;
  for (const auto* each : group) gains.add(std::log(each->change.ratio));
  return gains.mean;
}

/// Returns whether that is news.
bool mark_regressions(const Group& group, Criteria criteria) {
  bool any = false;
  for (auto* each : group) {
    auto& change = each->change;
    if (change.regression || change.ratio >= criteria.worst_allowed(each->base.subject->metric))
      continue;
    change.outcome = Outcome::slower;
    change.regression = any = true;
  }
  return any;
}

/// The sizes of a curve share their launches, so they average out no noise. They are one trial,
/// though, and not many.
void pool_sizes(std::vector<ComparedCase>& cases, Criteria criteria, Words& notes) {
  std::map<std::pair<std::string, std::string>, Group> curves;
  for (auto& each : cases) curves[{each.other.series, each.base.series}].push_back(&each);
  for (const auto& [names, curve] : curves) {
    if (curve.size() < 3 ||
        std::ranges::any_of(curve, [](auto* each) { return each->change.ratio >= 1; }))
      continue;
    Moments variances;
    Moments freedoms;
    for (const auto* each : curve) {
      variances.add(each->change.variance);
      freedoms.add(each->change.freedom);
    }
    const double gain = mean_gain(curve);
    const double tail =
        (curve.front()->change.assumed ? 0.025 : chance) / static_cast<double>(curves.size());
    if (-gain > student_reach(tail, freedoms.mean) * std::sqrt(variances.mean) &&
        mark_regressions(curve, criteria))
      notes.push_back(fmt::format("Taken together, the {} sizes of {} fell to {}x.", curve.size(),
                                  names.first, rounded(std::exp(gain))));
  }
}

/// One pair, or one host with all its partners, over all sizes.
struct Route {
  /// The sender and the receiver; one is empty for a host with all its partners.
  std::array<std::string, 2> ends;
  Group cases = {};
  double gain = 0;
};

std::array<std::string, 2> ends_of(const Observation& seen) {
  if (seen.result == nullptr)
    return seen.role == "sending" ? std::array<std::string, 2>{seen.host, ""}
                                  : std::array<std::string, 2>{"", seen.host};
  return {seen.subject->participants.front().host, seen.subject->participants.back().host};
}

using Routes = std::map<std::array<std::string, 2>, Route>;

/// The pairs without a host show how much a pair changes by chance, even from single launches.
/// Returns how its own fell, if they did and that is news.
std::string pool_host(const Routes& routes, const std::string& host, std::size_t role, double tail,
                      Criteria criteria) {
  Moments own;
  Moments rest;
  Group group;
  std::vector<double> ratios;
  for (const auto& [ends, route] : routes) {
    if (ends.at(role) == host) {
      own.add(route.gain);
      append(group, route.cases);
    } else if (ends.at(1 - role) != host) {
      rest.add(route.gain);
      ratios.push_back(std::exp(route.gain));
    }
  }
  if (host.empty() || own.count == 0 || rest.count < 4) return {};
  // Among many, another host that fell must not pass for noise.
  const bool many = rest.count >= 20;
  const double spread = std::max({many ? robust_spread(ratios) : std::sqrt(rest.variance()),
                                  std::sqrt(own.variance()), 0.005});
  const double reach = student_reach(tail, many ? 0.4 * rest.count : rest.count - 1) * spread *
                       std::sqrt(1 / own.count + 1 / rest.count);
  if (std::min(0.0, rest.mean) - own.mean <= reach || !mark_regressions(group, criteria)) return {};
  return fmt::format("the pairs {} {} fell to {}x, and the others are at {}x",
                     role == 0 ? "from" : "into", host, rounded(std::exp(own.mean)),
                     rounded(median(ratios)));
}

void pool_hosts(std::vector<ComparedCase>& cases, Criteria criteria, Words& notes) {
  std::map<std::string, Routes> tests;
  std::set<std::pair<std::string, std::size_t>> trials;
  for (auto& each : cases) {
    const auto& seen = each.other;
    if (!is_between_hosts(*seen.subject) || is_concurrent(pattern_of(*seen.subject))) continue;
    const auto ends = ends_of(seen);
    tests[fmt::format("{} {} over {} ({})", seen.subject->benchmark, seen.key.memory, seen.key.how,
                      seen.key.what)]
        .try_emplace(ends, Route{ends})
        .first->second.cases.push_back(&each);
    trials.insert({{ends[0], 0}, {ends[1], 1}});
  }
  const double tail =
      chance / static_cast<double>(std::max<std::size_t>(1, trials.size() * tests.size()));
  for (auto& [test, routes] : tests) {
    for (auto& entry : routes) entry.second.gain = mean_gain(entry.second.cases);
    for (const auto& [host, role] : trials) {
      if (const auto fall = pool_host(routes, host, role, tail, criteria); !fall.empty())
        notes.push_back(
            fmt::format("Taken together, {}: {}.", fall, test.substr(0, test.find(" ("))));
    }
  }
}

}  // namespace

Words pool_evidence(std::vector<ComparedCase>& cases, Criteria criteria) {
  Words notes;
  pool_hosts(cases, criteria, notes);
  pool_sizes(cases, criteria, notes);
  return notes;
}

}  // namespace gpupath::compare
