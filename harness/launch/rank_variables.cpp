#include "launch/rank_variables.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "fabric/open_mpi.hpp"

namespace gpupath::launch {
namespace {

constexpr unsigned most_ranks = 1U << 24U;

unsigned number(const Environment& environment, std::string_view name) {
  try {
    return parse_count(lookup(environment, name).value_or(""), 0, most_ranks);
  } catch (const InputError& error) {
    throw InputError(fmt::format("the launcher's variable {}: {}", name, error.what()));
  }
}

/// From Slurm's "2(x3),1": three nodes of two tasks, then one of one.
unsigned tasks_on_node(const std::string& list, unsigned node) {
  for (const auto& group : split(list, ',')) {
    const auto open = group.find("(x");
    const auto repeats =
        open == std::string::npos
            ? 1
            : parse_count(group.substr(open + 2, group.size() - open - 3), 1, most_ranks);
    if (node < repeats) return parse_count(group.substr(0, open), 1, most_ranks);
    node -= repeats;
  }
  throw InputError(fmt::format("SLURM_STEP_TASKS_PER_NODE {} lacks this node", quote(list)));
}

}  // namespace

std::optional<RankIdentity> rank_identity(const Environment& environment) {
  const auto get = [&](std::string_view name) { return number(environment, name); };
  // Open MPI first: inside an allocation, its ranks inherit the step variables of its daemons.
  if (environment.contains(fabric::rank_variable::rank)) {
    return RankIdentity{get(fabric::rank_variable::rank), get(fabric::rank_variable::size),
                        get(fabric::rank_variable::local_rank),
                        get(fabric::rank_variable::local_size)};
  }
  // A batch shell has SLURM_PROCID too, but no step.
  if (const auto tasks = lookup(environment, "SLURM_STEP_TASKS_PER_NODE")) {
    return RankIdentity{get("SLURM_PROCID"), get("SLURM_STEP_NUM_TASKS"), get("SLURM_LOCALID"),
                        tasks_on_node(*tasks, get("SLURM_NODEID"))};
  }
  return std::nullopt;
}

bool is_in_place(const Environment& environment) {
  const auto identity = rank_identity(environment);
  return identity && (identity->size > 1 || environment.contains(fabric::rank_variable::rank));
}

}  // namespace gpupath::launch
