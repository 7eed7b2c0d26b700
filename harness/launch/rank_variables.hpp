// What a launcher tells a process about its place, before MPI_Init.
#pragma once

#include <optional>

#include "base/environment.hpp"

namespace gpupath::launch {

struct RankIdentity {
  unsigned rank = 0;
  unsigned size = 1;
  unsigned local_rank = 0;
  unsigned local_size = 1;
};

/// Nothing outside a launcher. Throws InputError on variables that make no sense.
std::optional<RankIdentity> rank_identity(const Environment& environment);

/// Whether the user's own launcher started this process as one of a run's ranks. A step of one task
/// is not that: it is the shell of `srun --pty`.
bool is_in_place(const Environment& environment);

}  // namespace gpupath::launch
