// Preloaded into ranks. It names each of MPI's reductions that they call, and can slow `bw` down
// by a known share of its rate: GPUPATH_TEST_SLOWER=0.05. The rank that can delete the file
// GPUPATH_TEST_STOP_ONCE stops at its first message to another host.
#include <mpi.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <optional>

namespace {

using Clock = std::chrono::steady_clock;

std::optional<Clock::time_point> window_start;

void note_reduction() {
  std::cerr << "interposer: a reduction\n";
}

}  // namespace

int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm ranks) {
  note_reduction();
  return PMPI_Allreduce(from, to, count, type, operation, ranks);
}

int MPI_Iallreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation,
                   MPI_Comm ranks, MPI_Request* request) {
  note_reduction();
  return PMPI_Iallreduce(from, to, count, type, operation, ranks, request);
}

int MPI_Reduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation, int root,
               MPI_Comm ranks) {
  note_reduction();
  return PMPI_Reduce(from, to, count, type, operation, root, ranks);
}

int MPI_Isend(const void* from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm ranks,
              MPI_Request* request) {
  if (!window_start) window_start = Clock::now();
  return PMPI_Isend(from, count, type, peer, tag, ranks, request);
}

int MPI_Sendrecv(const void* from, int from_count, MPI_Datatype from_type, int receiver,
                 int send_tag, void* to, int to_count, MPI_Datatype to_type, int sender,
                 int receive_tag, MPI_Comm ranks, MPI_Status* status) {
  static const char* const file = std::getenv("GPUPATH_TEST_STOP_ONCE");
  if (file != nullptr && ::unlink(file) == 0) (void)std::raise(SIGSTOP);
  return PMPI_Sendrecv(from, from_count, from_type, receiver, send_tag, to, to_count, to_type,
                       sender, receive_tag, ranks, status);
}

/// Takes the acknowledgement of a window.
int MPI_Recv(void* to, int count, MPI_Datatype type, int peer, int tag, MPI_Comm ranks,
             MPI_Status* status) {
  static const char* const setting = std::getenv("GPUPATH_TEST_SLOWER");
  static const double share = setting != nullptr ? std::strtod(setting, nullptr) : 0;
  const int result = PMPI_Recv(to, count, type, peer, tag, ranks, status);
  if (window_start) {
    const auto end = *window_start + (Clock::now() - *window_start) / (1 - share);
    while (Clock::now() < end) continue;
  }
  window_start.reset();
  return result;
}
