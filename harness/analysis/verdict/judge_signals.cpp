// What the doctor's findings mean for the verdict. The rest stay advice.
#include "analysis/verdict/judging.hpp"

namespace gpupath::analysis {
namespace {

using doctor::Bearing;

/// A health check has no like hosts to show whether a board is built so, or a port unused. What the
/// user expects settles that.
bool is_doubt_of_health(const RunInfo& info, const Finding& finding) {
  const auto bearing = doctor::bearing_of(finding.rule);
  const auto expected = info.expect.value_or(Inventory{});
  const bool is_settled = (finding.rule == Rule::port_down && expected.nics) ||
                          ((finding.rule == Rule::pcie_width || finding.rule == Rule::pcie_speed) &&
                           (expected.gpu_link_width || expected.nic_link_width));
  return info.purpose == Purpose::health && finding.severity == Severity::warning && !is_settled &&
         (bearing == Bearing::hardware || bearing == Bearing::broken_part);
}

}  // namespace

void judge_signals(Judging& judging, std::vector<Finding> findings) {
  std::map<Rule, std::set<std::string>> hosts_with;
  for (const auto& each : findings) {
    if (each.severity == Severity::problem)
      hosts_with[each.rule].insert(each.hosts.begin(), each.hosts.end());
  }
  for (auto& each : findings) {
    const auto bearing = doctor::bearing_of(each.rule);
    const bool is_doubt = (bearing == Bearing::symptom && each.severity != Severity::note) ||
                          is_doubt_of_health(judging.summary.info, each);
    if (is_doubt || (bearing != Bearing::none && each.severity == Severity::problem)) {
      const bool of_few = 2 * hosts_with[each.rule].size() < judging.nodes.size();
      const bool of_setup = bearing == Bearing::setup || (bearing == Bearing::setting && !of_few) ||
                            each.hosts.empty();
      each.state = is_doubt ? State::inconclusive : State::faulty;
      each.place = bearing == Bearing::fabric ? Place::link
                   : of_setup                 ? Place::setup
                   : each.hosts.size() == 1   ? Place::host
                                              : Place::unknown;
    }
    judging.add(std::move(each));
  }
}

}  // namespace gpupath::analysis
