#include "report/wording/answer.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/policy.hpp"
#include "base/match.hpp"
#include "report/wording/commands.hpp"
#include "report/wording/parts.hpp"

namespace gpupath::report {
namespace {

using analysis::Finding;
using analysis::Place;
using analysis::Rule;
using analysis::Severity;
using analysis::State;

Text text_in(const Context& context) {
  return match(
      context.finding.evidence,
      [&](const evidence::OfTrials& found) { return text_of(found, context); },
      [&](const evidence::OfRun& found) { return text_of(found, context); },
      [](const auto& found) { return text_of(found); });
}

struct Worded {
  const Finding* finding;
  Text text;
  /// Of a finding of the doctor's: its own subject, or the devices and hosts that have it alike.
  std::string folded = {};
  /// The same as the start of a sentence, without the hosts that a paste does not name.
  std::string spoken = {};
};

/// "the NIC mlx5_2 at 0000:88:00.0", or "the GPU at 0000:3f:00.0".
std::string spoken_name(const Node& node, const std::string& device) {
  if (device.starts_with("GPU ")) return "the GPU at " + device.substr(4);
  const auto nic = std::ranges::find(node.nics, device, &Nic::name);
  if (nic == node.nics.end() || nic->pci.bus_id.empty()) return device;
  return fmt::format("the NIC {}at {}", device == nic->pci.bus_id ? "" : device + " ",
                     nic->pci.bus_id);
}

std::string reply_of(const Worded& found) {
  auto start = found.spoken;
  if (start.starts_with("the ") || start.starts_with("line "))
    start[0] = static_cast<char>(std::toupper(start[0]));
  const auto& text = found.text;
  const bool goes_on = !start.empty() && !text.predicate.empty() && !contains(start, ", ");
  return (goes_on ? start + text.predicate : (start.empty() ? "" : start + ": ") + text.evidence) +
         " " + text.fix;
}

/// First the like devices of a host become one subject, then the like hosts.
void fold_subjects(std::vector<Worded>& all, const std::vector<Node>& nodes) {
  constexpr std::size_t most_named = 8;
  using Alike = std::tuple<Rule, Severity, std::string, std::string, std::optional<double>>;
  std::map<std::pair<Alike, Words>, std::vector<Worded*>> of_host;
  for (auto& each : all) {
    const auto& finding = *each.finding;
    each.spoken = each.folded = each.text.subject.empty() ? finding.device : each.text.subject;
    if (finding.severity && each.text.subject.empty() && !finding.hosts.empty())
      of_host[{{finding.rule, *finding.severity, each.text.evidence, each.text.fix, finding.gain},
               finding.hosts}]
          .push_back(&each);
  }
  std::map<std::pair<Alike, std::string>, std::vector<Worded*>> of_devices;
  for (const auto& [key, found] : of_host) {
    Words devices;
    for (const auto* each : found) add_once(devices, each->finding->device);
    append(of_devices[{key.first, some_of(devices)}], found);
  }
  for (auto& [key, found] : of_devices) {
    // In the order of the cluster.
    std::ranges::sort(found);
    Words hosts;
    std::set<std::string> seen;
    for (const auto* each : found)
      std::ranges::copy_if(each->finding->hosts, std::back_inserter(hosts),
                           [&](auto& host) { return seen.insert(host).second; });
    const auto subject = (key.second.empty() ? "" : key.second + " on ") +
                         (hosts.size() > most_named ? some_hosts(hosts) : join(hosts, ", "));
    const auto node =
        hosts.size() == 1 ? std::ranges::find(nodes, hosts.front(), &Node::name) : nodes.end();
    auto spoken = subject;
    if (node != nodes.end() && !key.second.empty() && !contains(key.second, ", "))
      spoken = spoken_name(*node, key.second) + " on " + node->name;
    if (node != nodes.end() && node->is_unnamed)
      spoken.resize(key.second.empty() ? 0 : spoken.rfind(" on " + node->name));
    for (auto* each : found) std::tie(each->folded, each->spoken) = std::tie(subject, spoken);
  }
}

std::vector<Diagnosis> diagnoses_of(const std::vector<Worded>& all) {
  std::vector<Diagnosis> listed;
  std::set<std::tuple<Rule, std::string, std::string>> seen;
  for (const auto& each : all) {
    const auto& [finding, text, subject, spoken] = each;
    // Programs read slow parts among the doctor's findings too.
    if ((!finding->severity && text.subject.empty()) ||
        !seen.emplace(finding->rule, subject, finding->severity ? text.evidence : "").second)
      continue;
    listed.push_back({finding->severity.value_or(
                          finding->state == State::faulty ? Severity::problem : Severity::warning),
                      finding->rule, subject, text.evidence, text.fix, finding->gain,
                      finding->state != State::healthy, reply_of(each)});
  }
  std::ranges::stable_sort(listed, {}, [](const Diagnosis& each) {
    return std::tuple(each.severity, -each.gain.value_or(1), each.rule);
  });
  return listed;
}

/// Something other than the check that just ran.
std::string command_after_health(const analysis::Summary& summary, const Finding& finding) {
  if (finding.rule == Rule::incomplete) return "gpupath health --deadline 2min";
  const auto was_skipped = [](const analysis::CaseResult& each) {
    return each.status == Status::skipped && each.subject.local();
  };
  const auto& node = summary.info.cluster.nodes.front();
  const bool is_of_gpu = finding.device.starts_with("GPU") || finding.rule == Rule::not_measured;
  if (is_of_gpu && (summary.cases.empty() || node.health.hides_gpus ||
                    std::ranges::any_of(summary.cases, was_skipped)))
    return "env -u CUDA_VISIBLE_DEVICES gpupath health --all  # when no job runs";
  return shell_command(
      Words{"gpupath", "run", "acceptance", "--hosts", node.name + ",HOST2,HOST3"});
}

std::string describe_moment(const analysis::Moment& moment) {
  return moment.load > Seconds{}
             ? fmt::format(" It began after {} of load, in the slice that ended at {}.",
                           format_duration(moment.load), moment.time)
             : fmt::format(" It began in the first slice, which ended at {}.", moment.time);
}

std::string command_for(const analysis::Summary& summary, const Finding& finding,
                        const Text& text) {
  const auto& info = summary.info;
  if (finding.drains() ||
      (finding.state == State::faulty && finding.is_of_fabric() && !finding.severity))
    return "";
  if (finding.since_boot)
    return fmt::format(
        "sleep {:.0f}; {}", (policy::boot_grace - *finding.since_boot).count() + 1,
        info.config.empty() ? "gpupath health" : shell_command(command_to_repeat(info)));
  if (info.purpose == Purpose::health) return command_after_health(summary, finding);
  if (!finding.severity && !finding.on_every_host) return text.command;
  if (finding.place == Place::host || finding.place == Place::unknown)
    return command_to_confirm(info);
  return info.config.empty() ? "gpupath run" : shell_command(command_to_repeat(info));
}

/// Whether several findings under its rule, on one part, each have a cause of their own.
bool has_own_cause(const Finding& finding) {
  return finding.rule == Rule::inventory || finding.rule == Rule::version ||
         finding.rule == Rule::dcgm || finding.rule == Rule::job_failed ||
         finding.rule == Rule::xid || finding.rule == Rule::not_measured ||
         (finding.rule == Rule::not_judged && finding.place == Place::unknown);
}

void add_circumstances(Fault& fault, const analysis::Finding& finding,
                       const analysis::Summary& summary) {
  if (finding.began) fault.evidence += describe_moment(*finding.began);
  if (finding.since_boot) {
    fault.evidence +=
        fmt::format(" The host booted only {} ago.", format_duration(*finding.since_boot));
    fault.fix = "Wait, and check again.";
  }
  if (finding.needs_lost_lines) {
    fault.evidence += " The lines that are lost may refute that.";
    fault.fix = "Restore the run's files, or measure what is lost.";
    fault.command = command_to_resume(summary);
  }
  if (finding.on_every_host) {
    fault.evidence =
        fmt::format("All {} hosts have this fault. On {}: {}", summary.info.cluster.nodes.size(),
                    fault.hosts.front(), fault.evidence);
    fault.fix = "Check what they share, and what is expected of them. " + fault.fix;
  }
}

std::vector<Fault> faults_of(const analysis::Summary& summary, const std::vector<Worded>& all) {
  const auto& nodes = summary.info.cluster.nodes;
  std::vector<Fault> faults;
  std::map<std::tuple<Rule, Place, Words, std::string, std::string>, std::size_t> positions;
  for (const auto& [finding, text, subject, spoken] : all) {
    if (finding->state == State::healthy) break;
    const bool is_shared =
        finding->on_every_host ||
        (finding->severity && finding->place != Place::host && finding->place != Place::unknown);
    const auto& device = is_shared && !finding->on_every_host ? subject : finding->device;
    const auto cause = finding->on_every_host ? (finding->rule == Rule::inventory ? text.fix : "")
                       : has_own_cause(*finding) ? text.evidence
                                                 : "";
    const auto [known, is_new] = positions.try_emplace(
        {finding->rule, finding->place, is_shared ? Words{} : finding->hosts, device, cause},
        faults.size());
    if (!is_new) {
      if (is_shared) append(faults[known->second].hosts, finding->hosts);
      continue;
    }
    auto& fault = faults.emplace_back(Fault{finding->state, finding->place, finding->rule,
                                            finding->hosts, device, device, text.evidence, text.fix,
                                            command_for(summary, *finding, text)});
    add_circumstances(fault, *finding, summary);
    if (fault.place != Place::host || device.empty()) continue;
    if (const auto node = std::ranges::find(nodes, fault.hosts.front(), &Node::name);
        node != nodes.end())
      fault.part = describe_part(*node, device);
  }
  return faults;
}

/// A slow part takes the fix of what else was found on it.
void add_likely_causes(std::vector<Fault>& faults) {
  const auto key_of = [](const Fault& fault) {
    return std::pair(fault.hosts.front(), fault.device.substr(0, fault.device.find(':')));
  };
  std::map<std::pair<std::string, std::string>, const Fault*> causes;
  for (const auto& each : faults) {
    if (each.place == Place::host && each.rule != Rule::slow_host &&
        each.rule != Rule::slower_than_before && !each.device.empty())
      causes.try_emplace(key_of(each), &each);
  }
  for (auto& each : faults) {
    const auto cause = each.rule == Rule::slow_host ? causes.find(key_of(each)) : causes.end();
    if (cause == causes.end()) continue;
    each.evidence += fmt::format(" The likely cause is [{}]: {}", name_of(cause->second->rule),
                                 cause->second->evidence);
    each.fix = cause->second->fix;
  }
}

Expected name_check(const Cluster& cluster, const analysis::Check& check) {
  using enum analysis::Check::Of;
  const auto of_test = [&](const std::string& start, const std::string& end = {}) {
    return Expected{check.blame->test.example->benchmark,
                    start + describe_test(check.blame->test) + end};
  };
  switch (check.of) {
    case gpus: return {"inventory", "GPUs on " + check.name};
    case gpu_links: return {"inventory", "GPU links on " + check.name};
    case nics: return {"inventory", "NICs on " + check.name};
    case nic_links: return {"inventory", "NIC links on " + check.name};
    case gpu_kind: return {"inventory", "the kind of GPUs on " + check.name};
    case versions: return {"inventory", "versions on " + check.name};
    case likeness: return {"inventory", check.name + " against most hosts"};
    case answer: return {"inventory", check.name};
    case entry: return {"run", check.name};
    case whole_run: return {"run", "the whole run"};
    case one_case: return {check.result->subject.benchmark, describe(check.result->subject)};
    case one_pair:
      return of_test("", ", " + describe_ends(cluster, check.blame->test,
                                              check.blame->test.trials[check.trial]));
    case passing_pairs: return of_test("the passing pairs of ");
    case unlisted_pairs: break;
  }
  return of_test("the other failing pairs of ");
}

std::vector<HostAnswer> hosts_of(const analysis::Verdict& verdict,
                                 const std::vector<Fault>& faults) {
  std::vector<HostAnswer> hosts;
  std::map<std::string, std::size_t> positions;
  for (const auto& each : verdict.hosts) {
    positions[each.host] = hosts.size();
    hosts.push_back({each.host, each.state});
  }
  for (std::size_t i = 0; i < faults.size(); ++i) {
    if (faults[i].place == Place::link || faults[i].place == Place::network_switch) continue;
    for (const auto& name : faults[i].hosts) {
      const auto found = positions.find(name);
      if (found == positions.end()) continue;
      if (auto& reasons = hosts[found->second].reasons; reasons.empty() || reasons.back() != i)
        reasons.push_back(i);
    }
  }
  return hosts;
}

/// A check of the devices themselves may have no figure to carry the label.
bool checks_simulated_gpus(const analysis::Verdict& verdict) {
  const auto& info = verdict.summary->info;
  return (info.purpose == Purpose::health || verdict.measured == 0) &&
         std::ranges::any_of(info.cluster.nodes, [](const Node& node) {
           return std::ranges::any_of(node.gpus, is_simulated_gpu, &Gpu::name);
         });
}

}  // namespace

std::string Answer::command_on_run(const std::string& command) const {
  return printable(shell_command(Words{"gpupath", command, directory.empty() ? "DIR" : directory}));
}

Answer::Answer(const analysis::Verdict& verdict)
    : state(verdict.state),
      purpose(verdict.summary->info.purpose),
      measured(verdict.measured),
      met(verdict.count_checks(true)),
      unmet(verdict.count_checks(false)),
      simulated(is_simulated(*verdict.summary) || checks_simulated_gpus(verdict)),
      on_kubernetes(runs_on_kubernetes(verdict.summary->info.cluster)),
      directory(verdict.summary->directory) {
  const auto& summary = *verdict.summary;
  auto clear = verdict.hosts_in(State::healthy);
  append(clear, verdict.hosts_in(State::inconclusive));
  std::vector<Worded> worded;
  worded.reserve(verdict.findings.size());
  for (const auto& each : verdict.findings)
    worded.push_back({&each, text_in({summary, each, clear})});
  fold_subjects(worded, summary.info.cluster.nodes);
  faults = faults_of(summary, worded);
  add_likely_causes(faults);
  findings = diagnoses_of(worded);
  hosts = hosts_of(verdict, faults);
  aspects = analysis::aspects_of(summary);
  for (const auto& check : verdict.checks) {
    auto& texts = checks.emplace_back(name_check(summary.info.cluster, check)).unmet;
    for (const auto& each : check.unmet)
      texts.push_back(text_in({summary, {.evidence = each}, clear}).brief);
    if (check.of == analysis::Check::Of::unlisted_pairs) texts = {"they are too many to list"};
  }
  for (const auto& each : verdict.unchecked) unchecked.push_back(gap_of(each));
  for (const auto& each : summary.retests) rounds = std::max(rounds, each.subject.round);
}

Fault fault_of(const analysis::Verdict& verdict, const Finding& finding) {
  std::vector<Worded> worded{{&finding, text_in({*verdict.summary, finding, {}})}};
  fold_subjects(worded, verdict.summary->info.cluster.nodes);
  return faults_of(*verdict.summary, worded).at(0);
}

Words Answer::hosts_in(State wanted) const {
  Words found;
  for (const auto& each : hosts) {
    if (each.state == wanted) found.push_back(each.host);
  }
  return found;
}

}  // namespace gpupath::report
