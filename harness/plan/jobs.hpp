// From planned cases to the jobs that a launch's ranks are sent.
#pragma once

#include <vector>

#include "model/messages.hpp"
#include "model/plan.hpp"

namespace gpupath::plan {

inline bool in_one_process(const Case& subject) {
  return subject.local() && subject.local()->one_process;
}

/// The first rank of the case's host runs such a case, so that all of them can share a launch.
std::size_t sole_rank(const Case& subject, const Cluster& cluster);

/// `ranks` holds the position in the cluster of each MPI rank, ascending.
Job make_job(const Case& subject, const Cluster& cluster, const std::vector<std::size_t>& ranks);
/// One for each case in turn, and then one for a load on the fabric.
std::vector<Job> make_jobs(const Batch& batch, const Cluster& cluster,
                           const std::vector<std::size_t>& ranks);

/// Cases with the same key run at the same time, as far as their ranks allow. It is empty for one
/// that runs alone.
std::string batch_key(const Case& subject);

}  // namespace gpupath::plan
