#include "config/seating.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "transport/settings.hpp"

namespace gpupath::config {
namespace {

Indexes find_hosts(const Cluster& cluster, const std::vector<Value>& names) {
  Words known;
  for (const auto& node : cluster.nodes) known.push_back(node.name);
  Indexes nodes;
  for (const auto& name : names) {
    nodes.push_back(name.parse([&](auto& word) { return find_word("host", word, known); }));
  }
  return nodes;
}

class PairSeater {
 public:
  PairSeater(const Cluster& cluster, const Test& test)
      : cluster_(cluster),
        ranks_(ranks_by_node(cluster)),
        from_(find_hosts(cluster, test.from)),
        to_(find_hosts(cluster, test.to)),
        every_(cluster.nodes.size()) {
    std::iota(every_.begin(), every_.end(), 0);
  }

  [[nodiscard]] Scope default_scope(RequestedPath path) const {
    const bool one_host = every_.size() == 1 || (from_.size() == 1 && from_ == to_);
    return one_host || transport::is_intra_node_only(path) ? Scope::intra_node : Scope::inter_node;
  }

  void seat(const PairSettings& pair, std::vector<Seating>& seatings) const {
    const auto before = seatings.size();
    if (pair.scope == Scope::intra_node) {
      for (const auto node : !from_.empty() ? from_ : !to_.empty() ? to_ : every_) {
        seatings.push_back(seat_between(node, node, pair));
      }
      return;
    }
    for (const auto sender : !from_.empty() ? from_ : !to_.empty() ? every_ : Indexes{0}) {
      for (const auto receiver : to_.empty() ? every_ : to_) {
        if (sender != receiver) seatings.push_back(seat_either_way(sender, receiver, pair));
      }
    }
    if (seatings.size() == before) {
      seatings.push_back({{participant(ranks_[0][0], pair.memory.sender)},
                          pair,
                          "inter-node needs two hosts; name them with --hosts"});
    }
  }

 private:
  /// Where only one host has a GPU, the memory decides which of them sends.
  [[nodiscard]] Seating seat_either_way(std::size_t first, std::size_t second,
                                        const PairSettings& pair) const {
    const bool turn = from_.empty() && to_.empty() && !fits(first, second, pair.memory) &&
                      fits(second, first, pair.memory);
    return turn ? seat_between(second, first, pair) : seat_between(first, second, pair);
  }

  [[nodiscard]] bool fits(std::size_t sender, std::size_t receiver, MemoryPair memory) const {
    const auto can_hold = [&](std::size_t node, MemoryKind kind) {
      return !is_gpu_memory(kind) || cluster_.ranks[ranks_[node][0]].gpu;
    };
    return can_hold(sender, memory.sender) && can_hold(receiver, memory.receiver);
  }

  [[nodiscard]] Participant participant(std::size_t index, MemoryKind memory) const {
    const auto& rank = cluster_.ranks[index];
    return {cluster_.nodes[rank.node].name, index, is_gpu_memory(memory) ? rank.gpu : std::nullopt};
  }

  [[nodiscard]] Seating seat_between(std::size_t sender, std::size_t receiver,
                                     const PairSettings& pair) const {
    Seating seating{{participant(ranks_[sender][0], pair.memory.sender)}, pair};
    const std::size_t second = sender == receiver ? 1 : 0;
    if (second >= ranks_[receiver].size()) {
      seating.obstacle = fmt::format("intra-node needs two ranks on {}, and this launch has one",
                                     cluster_.nodes[sender].name);
      return seating;
    }
    seating.participants.push_back(participant(ranks_[receiver][second], pair.memory.receiver));
    for (const std::size_t role : {0U, 1U}) {
      if (is_gpu_memory(pair.memory_of(role)) && !seating.participants[role].gpu) {
        seating.obstacle = no_gpu(cluster_.nodes[role == 0 ? sender : receiver]);
        return seating;
      }
    }
    for (const auto node : {receiver, sender}) {
      if (const auto why =
              transport::obstacle(pair.transport.path, pair.scope, cluster_.nodes[node])) {
        seating.obstacle = *why;
      }
    }
    return seating;
  }

  const Cluster& cluster_;
  std::vector<Indexes> ranks_;
  Indexes from_;
  Indexes to_;
  Indexes every_;
};

}  // namespace

std::vector<Seating> seat_pairs(const Cluster& cluster, const Test& test) {
  const PairSeater seater(cluster, test);
  std::vector<Seating> seatings;
  for (const auto& transport : test.transports) {
    const auto scopes =
        test.scopes.empty() ? std::vector{seater.default_scope(transport.path)} : test.scopes;
    for (const auto scope : scopes) {
      for (const auto memory : test.memory) seater.seat({memory, transport, scope}, seatings);
    }
  }
  return seatings;
}

}  // namespace gpupath::config
