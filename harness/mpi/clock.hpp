// The clock of the loops that OSU has too.
#pragma once

#include <mpi.h>

#include "base/units.hpp"

namespace gpupath::mpi {

/// Even the way to read the time shows in a small message: timed by steady_clock, a broadcast of
/// 32 B between two cores was 15% quicker than OSU's.
inline Seconds now() {
  return Seconds{MPI_Wtime()};
}

}  // namespace gpupath::mpi
