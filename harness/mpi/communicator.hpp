// A group of ranks and the collectives that the engine needs, along a control tree. Rank 0 is
// always the root.
#pragma once

#include <mpi.h>

#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "model/case.hpp"
#include "mpi/runtime.hpp"

namespace gpupath::mpi {

/// As `control_tree` takes them. Without hosts, each rank counts as one.
struct WorldLayout {
  std::vector<std::size_t> hosts;
  std::vector<Link> unreachable;
};

enum class Waiting { poll, sleep };

class Communicator {
 public:
  static Communicator world(WorldLayout layout = {});

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return static_cast<int>(members_.size()); }
  /// A member's rank in MPI_COMM_WORLD, which carries all messages.
  [[nodiscard]] int world_rank(std::size_t member) const { return members_.at(member); }
  [[nodiscard]] const std::vector<int>& members() const { return members_; }
  [[nodiscard]] bool shares_host_with(int world_rank) const;
  /// The world ranks that this rank's collectives talk to.
  [[nodiscard]] std::vector<int> neighbours() const;

  /// The world ranks in `members`, numbered in that order; nothing if this rank is not one. It
  /// sends no message.
  [[nodiscard]] std::optional<Communicator> subgroup(const std::vector<int>& members) const;

  /// Ranks that sleep take no CPU from those that measure.
  void barrier(Waiting waiting = Waiting::poll) const { (void)minimum(0, waiting); }
  [[nodiscard]] int minimum(int value, Waiting waiting = Waiting::poll) const;
  /// On the root, each of `times` becomes the longest of all ranks'.
  void keep_longest(std::span<Seconds> times) const;
  /// Enters a barrier without waiting. The result says whether all have entered, and must be called
  /// until it does.
  [[nodiscard]] std::function<bool()> begin_barrier() const;

  [[nodiscard]] std::string broadcast_text(std::string text) const;
  /// Every rank's text on the root; nothing elsewhere.
  [[nodiscard]] std::vector<std::string> gather_text(const std::string& text) const;

  template <typename Value>
  requires std::is_trivially_copyable_v<Value>
  [[nodiscard]] Value broadcast(Value value) const {
    pass_down(&value, sizeof value, Waiting::poll);
    return value;
  }

  template <typename Value>
  requires std::is_trivially_copyable_v<Value>
  [[nodiscard]] std::vector<std::vector<Value>> gather(std::span<const Value> values) const {
    std::vector<std::vector<Value>> all;
    for (const auto& bytes :
         gather_text({reinterpret_cast<const char*>(values.data()), values.size_bytes()})) {
      auto& part = all.emplace_back(bytes.size() / sizeof(Value));
      if (!part.empty()) std::memcpy(static_cast<void*>(part.data()), bytes.data(), bytes.size());
    }
    return all;
  }

 private:
  Communicator(std::shared_ptr<const WorldLayout> layout, std::vector<int> members, int rank);

  void pass_down(void* bytes, std::size_t size, Waiting waiting) const;

  std::shared_ptr<const WorldLayout> layout_;
  std::vector<int> members_;
  int rank_;
  /// By world rank.
  std::optional<int> parent_;
  std::vector<int> children_;
};

}  // namespace gpupath::mpi
