#include "plan/jobs.hpp"

#include <algorithm>

#include "plan/congestion.hpp"

namespace gpupath::plan {

std::size_t sole_rank(const Case& subject, const Cluster& cluster) {
  auto rank = subject.participants.front().rank;
  while (rank > 0 && cluster.ranks[rank - 1].node == cluster.ranks[rank].node) --rank;
  return rank;
}

Job make_job(const Case& subject, const Cluster& cluster, const std::vector<std::size_t>& ranks) {
  Job job{subject, {}};
  for (const auto& each : subject.participants) {
    const auto runner = in_one_process(subject) ? sole_rank(subject, cluster) : each.rank;
    if (!in_one_process(subject) || job.members.empty()) {
      job.members.push_back(
          static_cast<int>(std::ranges::lower_bound(ranks, runner) - ranks.begin()));
    }
    if (!subject.local() || !each.gpu) continue;
    const auto node = cluster.ranks[runner].node;
    const auto node_of = [&](std::size_t rank) { return cluster.ranks[rank].node; };
    auto others = std::count_if(
        std::ranges::lower_bound(ranks, node, {}, node_of),
        std::ranges::upper_bound(ranks, node, {}, node_of),
        [&](std::size_t rank) { return rank != runner && cluster.ranks[rank].gpu == each.gpu; });
    // The first rank opens every GPU, for the copies between them.
    if (runs_at_once(subject) && runner != sole_rank(subject, cluster)) ++others;
    job.gpus.push_back(
        {cluster.nodes[node].gpus.at(*each.gpu).pci.bus_id, 1 + static_cast<unsigned>(others)});
  }
  return job;
}

std::vector<Job> make_jobs(const Batch& batch, const Cluster& cluster,
                           const std::vector<std::size_t>& ranks) {
  std::vector<Job> jobs;
  for (const auto& subject : batch) jobs.push_back(make_job(subject, cluster, ranks));
  if (!batch.empty() && batch.front().fabric_load)
    jobs.emplace_back(make_job(load_case_of(batch.front()), cluster, ranks)).is_load = true;
  return jobs;
}

std::string batch_key(const Case& subject) {
  if (runs_at_once(subject)) return std::to_string(subject.slice);
  return (subject.collective() && !tests_congestion(subject)) || is_gpu_work(subject)
             ? test_id(subject)
             : "";
}

}  // namespace gpupath::plan
