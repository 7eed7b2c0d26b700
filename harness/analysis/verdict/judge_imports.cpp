// Other tools' figures that nothing could be held against.
#include <algorithm>

#include "analysis/verdict/judging.hpp"

namespace gpupath::analysis {
namespace {

evidence::Lack lack_of(const Judging& judging, const CaseResult& result) {
  using enum evidence::Lack;
  const auto& subject = result.subject;
  // No link sets a latency.
  if (subject.metric == Metric::latency) return subject.local() ? like_host : like_pair;
  const auto& node =
      judging.nodes[judging.position_of(subject.participants.front().host).value_or(0)];
  const bool shows_port =
      std::ranges::any_of(node.nics, [](const Nic& nic) { return nic.line_rate.has_value(); });
  const auto carrier = result.path() != nullptr ? result.path()->carrier : Path::unknown;
  if (subject.local()) return subject.local()->pattern ? gpu_matrix : gpu_link;
  if (uses_nccl(subject) && !is_between_hosts(subject) && !node.health.of_gpu(0).nvlinks)
    return nvlinks;
  if (uses_nccl(subject) || is_import_of_nccl(subject)) return nccl_log;
  if (carrier == Path::tcp) return tcp_port;
  if (!shows_port) return carrier == Path::rdma ? rdma_port : link_and_path;
  return carrier == Path::rdma ? nic_link : path;
}

}  // namespace

void judge_imports(Judging& judging, const std::set<std::string>& judged_curves) {
  if (judging.summary.info.expect) return;
  struct Curve {
    const CaseResult* best = nullptr;
    bool judged = false;
  };
  std::map<std::string, Curve> curves;
  for (const auto& each : judging.summary.cases) {
    if (!is_imported(each.subject) || !each.figures) continue;
    auto& curve = curves[series_id(each.subject)];
    if (curve.best == nullptr ||
        advantage(each.subject.metric, each.figures->median, curve.best->figures->median) > 1)
      curve.best = &each;
    curve.judged =
        curve.judged ||
        (each.ceiling && each.ceiling->verdict.value_or(Rating::unknown) != Rating::unknown);
  }
  std::map<evidence::Lack, std::vector<const CaseResult*>> by_lack;
  for (const auto& [id, curve] : curves) {
    if (!curve.judged && !judged_curves.contains(id))
      by_lack[lack_of(judging, *curve.best)].push_back(curve.best);
  }
  for (const auto& [lack, results] : by_lack) {
    std::set<std::string> hosts;
    for (const auto* each : results) {
      for (const auto& who : each->subject.participants) hosts.insert(who.host);
    }
    judging.add({Rule::not_judged,
                 evidence::UnjudgedImport{results.front(), results.size(), lack},
                 State::inconclusive,
                 Place::unknown,
                 {hosts.begin(), hosts.end()}});
  }
}

}  // namespace gpupath::analysis
