// Finds the slow ends of one rail in a few rounds of disjoint pairs. The run chooses its pairs with
// it, and the verdict replays the stored ones through it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "model/case.hpp"

namespace gpupath::schedule {

/// Two ends, in both directions.
struct Trial {
  /// Counted from 1.
  unsigned round = 0;
  std::array<std::uint32_t, 2> ends;
  /// From the first end, and from the second. 0 for a failure.
  std::array<double, 2> speeds;
};

class PairSearch {
 public:
  /// For each end, its leaf switch; 0 if that is not known. A slow trial above `proving_share` of
  /// the usual speed raises a doubt, but proves no fault.
  explicit PairSearch(std::vector<std::uint32_t> leaves, double proving_share = 1);

  /// A whole round.
  void add(std::span<const Trial> round);
  /// Disjoint pairs; none once nothing more can be learnt.
  [[nodiscard]] std::vector<Link> next_round() const;

  enum class Standing {
    untested,
    passed,
    /// It has slow trials that may be its own doing.
    doubted,
    /// Slow with several partners that are normal with others.
    slow,
    /// The same, though it was normal too.
    sometimes_slow,
  };
  struct End {
    Standing standing = Standing::untested;
    /// Positions in `trials`: all of its own, and the slow ones that may be its doing.
    std::vector<std::uint32_t> trials;
    std::vector<std::uint32_t> doubts;
    std::size_t normal_trials = 0;
  };
  struct SlowLeaf {
    /// Whether its hosts are normal with each other.
    bool only_uplinks = false;
    /// Two hosts can both be slow by chance.
    bool is_proven = true;
    std::vector<std::uint32_t> trials = {};
  };

  [[nodiscard]] const std::vector<End>& ends() const { return ends_; }
  [[nodiscard]] const std::vector<Trial>& trials() const { return trials_; }
  [[nodiscard]] const std::map<std::uint32_t, SlowLeaf>& slow_leaves() const {
    return slow_leaves_;
  }
  /// For each pair that is always slow, though both ends are normal with others: one of its trials.
  [[nodiscard]] const std::vector<std::uint32_t>& slow_links() const { return slow_links_; }
  [[nodiscard]] double usual() const { return usual_; }
  [[nodiscard]] bool is_slow(double speed) const { return speed <= least_; }
  [[nodiscard]] bool is_slow(const Trial& trial) const {
    return is_slow(trial.speeds[0]) || is_slow(trial.speeds[1]);
  }

 private:
  // In pair_search.cpp.
  void find_usual_speed();
  void find_slow_leaves();
  void find_slow_links();
  void assign_doubts();
  [[nodiscard]] Standing standing_of(std::uint32_t end) const;
  [[nodiscard]] bool proves_a_fault(std::uint32_t trial) const;
  [[nodiscard]] bool crosses_leaves(const Trial& trial) const;
  [[nodiscard]] bool is_explained(const Trial& trial) const;
  /// All of the same two ends.
  [[nodiscard]] std::vector<std::uint32_t> trials_like(const Trial& trial) const;
  [[nodiscard]] static std::uint32_t partner_in(const Trial& trial, std::uint32_t end) {
    return trial.ends[0] == end ? trial.ends[1] : trial.ends[0];
  }

  // In pair_choice.cpp.
  class Chooser;
  [[nodiscard]] std::vector<Link> first_round() const;

  std::vector<std::uint32_t> leaves_;
  std::vector<End> ends_;
  double proving_share_;
  std::vector<Trial> trials_;
  unsigned rounds_ = 0;
  double usual_ = 0;
  double least_ = 0;
  /// A single normal trial may have been a lucky one.
  bool usual_is_confirmed_ = false;
  /// Those that have a normal trial with another leaf, and with any host.
  std::set<std::uint32_t> working_uplinks_;
  std::set<std::uint32_t> working_leaves_;
  std::map<std::uint32_t, SlowLeaf> slow_leaves_;
  std::vector<std::uint32_t> slow_links_;
};

}  // namespace gpupath::schedule
