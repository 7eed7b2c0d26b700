// The first message to a rank on another host. UCX waits for ever on a peer that it cannot reach,
// so each one is announced, and whoever watches can give up early and name the two.
#pragma once

#include <functional>
#include <set>
#include <string_view>
#include <vector>

#include "mpi/communicator.hpp"

namespace gpupath::mpi {

class Contacts {
 public:
  /// It is given frame::calling, frame::reached or frame::refused, and the peer.
  using Listener = std::function<void(std::string_view marker, int peer)>;

  /// Each of `peers`, which are world ranks, must name this rank too.
  void make(const Communicator& world, std::vector<int> peers, const Listener& tell);

 private:
  std::set<int> made_;
};

}  // namespace gpupath::mpi
