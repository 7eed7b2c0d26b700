// The doctor's findings that bear on the verdict. The rest are advice.
#include "analysis/verdict/commands.hpp"
#include "analysis/verdict/evidence.hpp"

namespace gpupath::analysis {

void judge_findings(Evidence& evidence, doctor::Diagnosis& diagnosis) {
  using doctor::Blame;
  using doctor::Severity;
  std::map<std::string, std::set<std::string>> hosts_with;
  for (const auto& each : diagnosis.findings) {
    for (const auto& site : each.sites) {
      if (each.severity == Severity::problem) hosts_with[each.rule].insert(site.host);
    }
  }
  for (auto& each : diagnosis.findings) {
    const bool counts = each.severity == Severity::problem ||
                        (each.severity == Severity::warning && each.blame == Blame::symptom);
    if (each.blame == Blame::none || !counts) continue;
    each.in_verdict = true;
    Fault fault{.state = State::faulty,
                .place = Place::host,
                .rule = each.rule,
                .evidence = each.evidence,
                .fix = each.fix,
                .gain = each.gain};
    const bool of_few = 2 * hosts_with[each.rule].size() < evidence.nodes.size();
    if (each.blame == Blame::setup || each.blame == Blame::fabric ||
        (each.blame == Blame::setting && !of_few) || each.sites.empty()) {
      fault.place = each.blame == Blame::fabric ? Place::link : Place::setup;
      fault.device = each.subject;
      for (const auto& site : each.sites) add_once(fault.hosts, site.host);
      fault.command = evidence.summary.info.config.empty()
                          ? "gpupath run"
                          : shell_command(command_to_repeat(evidence.summary.info));
      evidence.add(std::move(fault));
      continue;
    }
    if (each.blame == Blame::symptom) {
      fault.state = State::inconclusive;
      fault.command = command_to_confirm(evidence.summary.info);
    }
    for (const auto& site : each.sites) {
      fault.hosts = {site.host};
      fault.device = fault.kind = site.device;
      evidence.add(fault);
    }
  }
}

}  // namespace gpupath::analysis
