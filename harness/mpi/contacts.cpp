#include "mpi/contacts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/messages.hpp"

namespace gpupath::mpi {

void Contacts::make(const Communicator& world, std::vector<int> peers, const Listener& tell) {
  constexpr int contact_tag = 2;
  // One at a time, since UCX's TCP blocks as it connects. Any order that all ranks share cannot
  // deadlock, and a scattered one keeps a ring from becoming one long chain.
  std::ranges::sort(peers, {}, [&](int peer) {
    const auto name =
        fmt::format("{} {}", std::min(peer, world.rank()), std::max(peer, world.rank()));
    return std::pair(std::hash<std::string>{}(name), name);
  });
  for (const int peer : peers) {
    if (world.shares_host_with(peer) || !made_.insert(peer).second) continue;
    tell(frame::calling, peer);
    const int result = MPI_Sendrecv(nullptr, 0, MPI_BYTE, peer, contact_tag, nullptr, 0, MPI_BYTE,
                                    peer, contact_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    tell(result == MPI_SUCCESS ? frame::reached : frame::refused, peer);
    check(result, "MPI_Sendrecv");
  }
}

}  // namespace gpupath::mpi
