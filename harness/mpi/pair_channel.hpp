// A Channel over MPI, between the two ranks of a communicator.
#pragma once

#include <vector>

#include "core/channel.hpp"
#include "mpi/communicator.hpp"

namespace gpupath::mpi {

class PairChannel final : public Channel {
 public:
  explicit PairChannel(const Communicator& pair) : pair_(pair.handle()), peer_(1 - pair.rank()) {}

  void send(View data) override {
    check(MPI_Send(data.address, count(data), MPI_CHAR, peer_, tag, pair_), "MPI_Send");
  }
  void receive(View data) override {
    check(MPI_Recv(data.address, count(data), MPI_CHAR, peer_, tag, pair_, MPI_STATUS_IGNORE),
          "MPI_Recv");
  }
  void post_send(View data) override {
    check(MPI_Isend(data.address, count(data), MPI_CHAR, peer_, tag, pair_, next()), "MPI_Isend");
  }
  void post_receive(View data) override {
    check(MPI_Irecv(data.address, count(data), MPI_CHAR, peer_, tag, pair_, next()), "MPI_Irecv");
  }
  void wait_all() override {
    check(MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE),
          "MPI_Waitall");
    requests_.clear();
  }

 private:
  static constexpr int tag = 100;

  static int count(View data) { return static_cast<int>(data.size.count); }
  /// Keeps its capacity, so only the first window of a case allocates.
  MPI_Request* next() { return &requests_.emplace_back(); }

  MPI_Comm pair_;
  int peer_;
  std::vector<MPI_Request> requests_;
};

}  // namespace gpupath::mpi
