#include "analysis/verdict/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "analysis/verdict/commands.hpp"
#include "analysis/verdict/evidence.hpp"
#include "analysis/verdict/parts.hpp"

namespace gpupath::analysis {
namespace {

/// What every host has is no reason to drain one of them.
void move_shared_faults_to_setup(Evidence& evidence) {
  if (evidence.nodes.size() < 2) return;
  const auto counts = [](const Fault& fault) {
    return fault.place == Place::host && fault.state == State::faulty;
  };
  std::map<std::pair<std::string, std::string>, std::set<std::string>> hosts_with;
  for (const auto& fault : evidence.faults) {
    if (counts(fault)) hosts_with[{fault.rule, fault.kind}].insert(fault.hosts.front());
  }
  std::set<std::pair<std::string, std::string>> moved;
  for (auto& fault : evidence.take_faults()) {
    const std::pair key(fault.rule, fault.kind);
    if (counts(fault) && hosts_with[key].size() == evidence.nodes.size()) {
      if (!moved.insert(key).second) continue;
      fault.evidence = fmt::format("All {} hosts have this fault. On {}: {}", evidence.nodes.size(),
                                   fault.hosts.front(), fault.evidence);
      fault.fix = "Check what they share, and what is expected of them. " + fault.fix;
      fault.command = shell_command(command_to_repeat(evidence.summary.info));
      fault.place = Place::setup;
      fault.hosts = {hosts_with[key].begin(), hosts_with[key].end()};
    }
    evidence.add(std::move(fault));
  }
}

/// The gravest first, with one for each rule and part.
std::vector<Fault> condense(std::vector<Fault> faults) {
  std::ranges::stable_sort(faults, std::greater{}, [](const Fault& fault) {
    const bool is_gap =
        fault.rule == "not-measured" || fault.rule == "not-judged" || fault.rule == "incomplete";
    return std::tuple(fault.state, !is_gap, fault.place == Place::host, fault.rule == "wrong-data",
                      !fault.device.empty(), fault.gain.value_or(1));
  });
  std::map<std::tuple<std::string, Place, Words, std::string>, std::size_t> positions;
  std::vector<Fault> kept;
  for (auto& fault : faults) {
    // Each of these has a cause of its own.
    const bool distinct = fault.rule == "inventory" || fault.rule == "xid" ||
                          (fault.rule == "not-judged" && fault.place == Place::unknown) ||
                          fault.rule == "not-measured";
    if (positions
            .try_emplace({fault.rule, fault.place, fault.hosts,
                          fault.device + (distinct ? fault.evidence : "")},
                         kept.size())
            .second)
      kept.push_back(std::move(fault));
  }
  return kept;
}

std::vector<HostVerdict> judge_hosts(const Evidence& evidence, const std::vector<Fault>& faults) {
  std::vector<HostVerdict> hosts;
  hosts.reserve(evidence.nodes.size());
  for (const auto& node : evidence.nodes) hosts.push_back({node.name});
  for (std::size_t i = 0; i < faults.size(); ++i) {
    const auto& fault = faults[i];
    if (fault.is_of_fabric()) continue;
    for (const auto& name : fault.hosts) {
      const auto position = evidence.position_of(name);
      auto host =
          position ? hosts.begin() + *position : std::ranges::find(hosts, name, &HostVerdict::host);
      if (host == hosts.end()) host = hosts.insert(host, {name});
      host->state =
          std::max(host->state, fault.place == Place::host ? fault.state : State::inconclusive);
      host->reasons.push_back(i);
    }
  }
  return hosts;
}

/// Programs read slow parts among the doctor's findings too.
void add_findings(Verdict& verdict) {
  for (const auto& fault : verdict.faults) {
    if (fault.subject.empty()) continue;
    verdict.diagnosis.findings.push_back({.severity = fault.state == State::faulty
                                                          ? doctor::Severity::problem
                                                          : doctor::Severity::warning,
                                          .subject = fault.subject,
                                          .evidence = fault.evidence,
                                          .fix = fault.fix,
                                          .gain = fault.gain,
                                          .rule = fault.rule,
                                          .in_verdict = true});
  }
  doctor::sort_findings(verdict.diagnosis.findings);
}

}  // namespace

Words Verdict::hosts_in(State wanted) const {
  Words found;
  for (const auto& each : hosts) {
    if (each.state == wanted) found.push_back(each.host);
  }
  return found;
}

std::size_t Verdict::count_checks(bool met) const {
  std::size_t total = 0;
  for (const auto& check : checks) total += check.unmet.empty() == met ? check.cases : 0;
  return total;
}

Verdict judge(const Summary& summary, const Pasted& pasted) {
  Verdict verdict;
  verdict.diagnosis = doctor::diagnose(summary, pasted);
  verdict.measured = count_measured(summary);
  verdict.purpose = summary.info.purpose;

  // What a host shows on its own comes first, since a faulty host explains its bad pairs.
  Evidence evidence(summary);
  judge_inventory(evidence);
  judge_silent_hosts(evidence);
  judge_findings(evidence, verdict.diagnosis);
  judge_errors(evidence);
  judge_local_cases(evidence);
  move_shared_faults_to_setup(evidence);
  if (summary.info.purpose == Purpose::locate) {
    verdict.rounds = judge_search(evidence);
  } else {
    judge_pairs(evidence);
    judge_shared_cases(evidence);
  }
  judge_imports(evidence, verdict.diagnosis);
  judge_coverage(evidence);
  if (summary.info.purpose == Purpose::health) judge_health(evidence, verdict.diagnosis);

  auto faults = evidence.take_faults();
  for (auto& fault : faults) {
    // A run that measured nothing has not shown that anything works, or where it fails.
    if (verdict.measured == 0 && !summary.info.config.empty() && fault.place == Place::setup &&
        fault.rule != "wrong-data")
      fault.state = State::inconclusive;
  }
  verdict.faults = condense(std::move(faults));
  for (auto& fault : verdict.faults) {
    const auto host =
        fault.place == Place::host ? evidence.position_of(fault.hosts.front()) : std::nullopt;
    fault.part = host && !fault.device.empty() ? describe_part(evidence.nodes[*host], fault.device)
                                               : fault.device;
  }
  verdict.hosts = judge_hosts(evidence, verdict.faults);
  verdict.checks = std::move(evidence.checks);
  append(verdict.diagnosis.unchecked, evidence.unchecked);
  add_findings(verdict);

  const bool met = (verdict.measured > 0 || verdict.purpose == Purpose::health) &&
                   verdict.count_checks(false) == 0;
  verdict.state = !verdict.faults.empty() ? verdict.faults.front().state
                  : met                   ? State::healthy
                                          : State::inconclusive;
  return verdict;
}

bool fails_run(const Summary& summary, const Verdict& verdict) {
  if (verdict.purpose == Purpose::locate) return verdict.state != State::healthy;
  return verdict.count_checks(false) > 0 ||
         std::ranges::count(summary.cases, Status::failed, &CaseResult::status) > 0 ||
         (summary.info.expect &&
          (verdict.state == State::faulty ||
           std::ranges::count(verdict.faults, "below-ceiling", &Fault::rule) > 0));
}

}  // namespace gpupath::analysis
