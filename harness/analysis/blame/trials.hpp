// The first step from figures to blame: a run's measurements as trials of parts, sorted into tests.
// Nothing here or after depends on the command that took the figures.
#pragma once

#include <array>
#include <cmath>

#include "analysis/figures/summary.hpp"

namespace gpupath::analysis {

/// What a test can blame: a host's end of a rail, a GPU, a host, or a group of hosts.
struct Part {
  /// A position in Cluster::nodes; for a group, that of its first host.
  std::uint32_t host = 0;
  /// The same for parts of like hosts.
  std::uint32_t kind = 0;
  std::vector<Participant> ranks = {};
  PairEnd devices = {};
};

/// One measurement of one part, or of two.
struct Trial {
  static constexpr float none = PairCell::none;

  /// Positions in Test::parts: the sender and the receiver, or one part twice.
  std::array<std::uint32_t, 2> ends = {};
  float figure = none;
  /// What like parts reach in the same round.
  float usual = none;
  /// In the unit of the figure.
  float ceiling = none;
  float errors = none;
  Disturbance disturbance = {};
  std::optional<Rating> rating = {};
  Path path = Path::unknown;
  /// 1 for what was planned. Each round of retests has its own controls.
  unsigned round = 1;
  Retest retest = Retest::no;
  /// Whether enough like parts stand behind `usual`.
  bool has_peers = false;
  /// For each end: whether a partner of a slower kind kept it from showing its own speed.
  std::array<bool, 2> held_back = {};
  /// Of a flow: its position in `links_of`.
  std::uint32_t flow = 0;
  /// Null for a measured pair of an all-pairs test, of which only this is kept.
  const CaseResult* result = nullptr;

  [[nodiscard]] bool has_figure() const { return !std::isnan(figure); }
};

/// Like trials: one benchmark with one size and one set of settings, on one rail.
struct Test {
  enum class Shape {
    /// Each trial is of one part, inside its host.
    single,
    /// Each is of two hosts.
    pairs,
    /// Likewise, but they are the flows of a ring or a bisection, which ran at once.
    flows,
    /// Each is of several hosts, and does not show which of them is at fault.
    groups,
  };

  const Case* example = nullptr;
  Shape shape = Shape::single;
  /// Whether its parts are GPUs in any slot, since too few hosts have one in the same.
  bool across_slots = false;
  std::vector<Part> parts = {};
  /// By round.
  std::vector<Trial> trials = {};
  /// A trial is slow under this share of the usual figure. Nothing if it is not held against that.
  std::optional<double> slow_share = {};
  /// Whether the user set that share.
  bool share_is_given = false;

  [[nodiscard]] bool has_two_ends() const { return shape == Shape::pairs || shape == Shape::flows; }
  /// Whether the trials of a round run in one launch. Cases inside different hosts do not.
  [[nodiscard]] bool shares_launches() const { return shape != Shape::single || across_slots; }
  /// Whether any two of its parts can be paired, as in all pairs and in a search.
  [[nodiscard]] bool pairs_freely() const;
  /// Whether a part as a sender is judged apart from the same part as a receiver.
  [[nodiscard]] bool is_directed() const;
  /// Such a figure varies widely, with where its pages and threads happen to lie.
  [[nodiscard]] bool is_cpu_work() const;
  /// Whether it is a latency or of small messages, which show the CPU more than any link.
  [[nodiscard]] bool is_of_small_transfers() const;
  /// Of its usual figure: above 1 is better, for a latency too.
  [[nodiscard]] double share_of(const Trial& trial) const {
    return advantage(example->metric, trial.figure, trial.usual);
  }
};

/// They refer to the summary. `slow_share` stands for `min_share_of_fleet` in every test.
std::vector<Test> tests_of(const Summary& summary, std::optional<double> slow_share = {});

/// Whether one host's ends in two tests use one port. Where a port is not known, the rail tells.
bool share_a_port(const Test& test, const PairEnd& end, const Test& other_test,
                  const PairEnd& other_end);

/// The same for all trials of a test.
std::string test_key(Case subject);

/// Whether each of its flows is a trial. In other concurrent traffic, flows share one host's port
/// by design.
inline bool has_independent_flows(const Case& subject) {
  return pattern_of(subject) == Pattern::ring || pattern_of(subject) == Pattern::bisection;
}

}  // namespace gpupath::analysis
