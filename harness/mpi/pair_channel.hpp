// A Channel over MPI, between the two ranks of a communicator.
#pragma once

#include <vector>

#include "core/channel.hpp"
#include "mpi/communicator.hpp"
#include "mpi/dozer.hpp"

namespace gpupath::mpi {

class PairChannel final : public Channel {
 public:
  PairChannel(const Communicator& pair, bool sleeps)
      : pair_(pair.handle()), peer_(1 - pair.rank()), sleeps_(sleeps) {}

  void send(View data) override {
    if (sleeps_) {
      post_send(data);
      return wait_all();
    }
    sent.count += data.size.count;
    check(MPI_Send(data.address, count(data), MPI_CHAR, peer_, tag, pair_), "MPI_Send");
  }
  void receive(View data) override {
    if (sleeps_) {
      post_receive(data);
      return wait_all();
    }
    received.count += data.size.count;
    check(MPI_Recv(data.address, count(data), MPI_CHAR, peer_, tag, pair_, MPI_STATUS_IGNORE),
          "MPI_Recv");
  }
  void post_send(View data) override {
    sent.count += data.size.count;
    check(MPI_Isend(data.address, count(data), MPI_CHAR, peer_, tag, pair_, next()), "MPI_Isend");
  }
  void post_receive(View data) override {
    received.count += data.size.count;
    check(MPI_Irecv(data.address, count(data), MPI_CHAR, peer_, tag, pair_, next()), "MPI_Irecv");
  }
  void wait_all() override {
    const auto pending = static_cast<int>(requests_.size());
    if (sleeps_) {
      dozer_.until([&] {
        int done = 0;
        check(MPI_Testall(pending, requests_.data(), &done, MPI_STATUSES_IGNORE), "MPI_Testall");
        return done != 0;
      });
    } else {
      check(MPI_Waitall(pending, requests_.data(), MPI_STATUSES_IGNORE), "MPI_Waitall");
    }
    requests_.clear();
  }

  /// So far.
  Bytes sent;
  Bytes received;

 private:
  static constexpr int tag = 100;

  static int count(View data) { return static_cast<int>(data.size.count); }
  /// Keeps its capacity, so only the first window of a case allocates.
  MPI_Request* next() { return &requests_.emplace_back(); }

  MPI_Comm pair_;
  int peer_;
  bool sleeps_;
  Dozer dozer_;
  std::vector<MPI_Request> requests_;
};

}  // namespace gpupath::mpi
