// Other tools' figures that nothing could be held against.
#include "analysis/verdict/evidence.hpp"
#include "analysis/verdict/limits.hpp"
#include "fabric/advice.hpp"

namespace gpupath::analysis {
namespace {

/// What the text lacks, and the one command whose output has it.
std::pair<std::string, std::string> missing_evidence(const Evidence& evidence,
                                                     const CaseResult& result) {
  const auto& subject = result.subject;
  const auto& node =
      evidence.nodes[evidence.position_of(subject.participants.front().host).value_or(0)];
  const bool shows_port =
      std::ranges::any_of(node.nics, [](const Nic& nic) { return nic.line_rate.has_value(); });
  const auto carrier = result.path() != nullptr ? result.path()->carrier : Path::unknown;
  if (subject.local() && subject.local()->pattern)
    return {"the links between the GPUs are", "nvidia-smi topo -m"};
  if (subject.local()) return {"the PCIe link of the GPU under load is", "nvidia-smi -q"};
  if (uses_nccl(subject) && !is_between_hosts(subject) && !node.health.of_gpu(0).nvlinks)
    return {"the links between the GPUs are", "nvidia-smi nvlink -s"};
  if (uses_nccl(subject) || subject.benchmark.starts_with("nccl"))
    return {"NCCL's log is", std::string(fabric::advice::show_nccl_path) + " COMMAND"};
  if (carrier == Path::tcp) return {"the port's rate is", "ethtool INTERFACE"};
  if (!shows_port)
    return {carrier == Path::rdma ? "the port's rate is" : "the link and the path are", "ibstat"};
  if (carrier == Path::rdma) return {"the PCIe link of the NIC is", "sudo lspci -vv -d 15b3:"};
  return {"the path is", std::string(fabric::advice::show_ucx_path) + " COMMAND"};
}

}  // namespace

void judge_imports(Evidence& evidence, const doctor::Diagnosis& diagnosis) {
  if (evidence.summary.info.expect) return;
  struct Curve {
    const CaseResult* best = nullptr;
    bool judged = false;
  };
  std::map<std::string, Curve> curves;
  for (const auto& each : evidence.summary.cases) {
    if (!is_imported(each.subject) || !each.figures) continue;
    auto& curve = curves[series_id(each.subject)];
    if (curve.best == nullptr ||
        advantage(each.subject.metric, each.figures->median, curve.best->figures->median) > 1)
      curve.best = &each;
    curve.judged =
        curve.judged ||
        (each.ceiling && each.ceiling->verdict.value_or(Rating::unknown) != Rating::unknown);
  }
  std::map<std::pair<std::string, std::string>, std::vector<const CaseResult*>> by_need;
  for (const auto& [id, curve] : curves) {
    const auto& subject = curve.best->subject;
    const bool judged = curve.judged || diagnosis.judged.contains(id);
    for (const auto& host : hosts_of(subject))
      evidence.measured(evidence.position_of(host).value_or(0), area_of(subject), judged);
    if (judged) continue;
    // No link sets a latency.
    by_need[subject.metric == Metric::latency
                ? std::pair<std::string, std::string>(
                      subject.local() ? "a like host to compare with is"
                                      : "a like pair of hosts to compare with is",
                      "gpupath run survey --hosts HOST1,HOST2,HOST3")
                : missing_evidence(evidence, *curve.best)]
        .push_back(curve.best);
  }
  for (const auto& [need, results] : by_need) {
    std::set<std::string> hosts;
    for (const auto* each : results) {
      for (const auto& who : each->subject.participants) hosts.insert(who.host);
    }
    const auto& subject = results.front()->subject;
    evidence.add({.rule = "not-judged",
                  .hosts = {hosts.begin(), hosts.end()},
                  .evidence = fmt::format(
                      "{} reaches {}{}, and is not judged: {} missing.", name_of_import(subject),
                      rounded(subject.metric, results.front()->figures->median),
                      results.size() > 1
                          ? fmt::format(" (with {})", counted(results.size() - 1, "more curve"))
                          : "",
                      need.first),
                  .fix = "Run this, and add its output to the text:",
                  .command = need.second});
  }
}

}  // namespace gpupath::analysis
