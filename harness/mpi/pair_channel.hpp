// A Channel over MPI, between the two ranks of a communicator.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "core/channel.hpp"
#include "mpi/communicator.hpp"
#include "mpi/dozer.hpp"

namespace gpupath::mpi {

class PairChannel final : public Channel {
 public:
  PairChannel(const Communicator& pair, bool sleeps)
      : peer_(pair.world_rank(pair.rank() == 0 ? 1 : 0)), sleeps_(sleeps) {}

  void send(View data) override {
    if (sleeps_) {
      post_sends({&data, 1});
      return wait_all();
    }
    sent.count += data.size.count;
    check(MPI_Send(data.address, count(data), MPI_CHAR, peer_, tag, MPI_COMM_WORLD), "MPI_Send");
  }
  void receive(View data) override {
    if (sleeps_) {
      post_receives({&data, 1});
      return wait_all();
    }
    received.count += data.size.count;
    check(MPI_Recv(data.address, count(data), MPI_CHAR, peer_, tag, MPI_COMM_WORLD,
                   MPI_STATUS_IGNORE),
          "MPI_Recv");
  }
  void post_sends(std::span<const View> messages) override {
    sent.count += post(MPI_Isend, "MPI_Isend", messages);
  }
  void post_receives(std::span<const View> messages) override {
    received.count += post(MPI_Irecv, "MPI_Irecv", messages);
  }
  void wait_all() override {
    const auto pending = static_cast<int>(std::exchange(pending_, 0));
    if (sleeps_) {
      dozer_.until([&] {
        int done = 0;
        check(MPI_Testall(pending, requests_.data(), &done, MPI_STATUSES_IGNORE), "MPI_Testall");
        return done != 0;
      });
    } else {
      check(MPI_Waitall(pending, requests_.data(), MPI_STATUSES_IGNORE), "MPI_Waitall");
    }
  }

  /// So far.
  Bytes sent;
  Bytes received;

 private:
  static constexpr int tag = 100;

  static int count(View data) { return static_cast<int>(data.size.count); }

  /// Returns the bytes posted. Only the first window of a case allocates.
  template <typename Call>
  std::uint64_t post(Call call, const char* name, std::span<const View> messages) {
    requests_.resize(std::max(requests_.size(), pending_ + messages.size()));
    MPI_Request* request = requests_.data() + pending_;
    pending_ += messages.size();
    std::uint64_t bytes = 0;
    for (const auto& data : messages) {
      check(call(data.address, count(data), MPI_CHAR, peer_, tag, MPI_COMM_WORLD, request++), name);
      bytes += data.size.count;
    }
    return bytes;
  }

  int peer_;
  bool sleeps_;
  Dozer dozer_;
  std::vector<MPI_Request> requests_;
  std::size_t pending_ = 0;
};

}  // namespace gpupath::mpi
