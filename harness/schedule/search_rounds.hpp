// The cases of `gpupath locate`, round by round.
#pragma once

#include <deque>

#include "model/plan.hpp"
#include "schedule/completed_cases.hpp"
#include "schedule/pair_search.hpp"

namespace gpupath::schedule {

/// The parameter that tells the rounds of a search apart.
constexpr const char* round_parameter = "round";

/// Hosts are searched only beside those whose NICs, and for GPU memory GPUs, are of the same model.
std::string search_kind(const Node& node, const Case& subject);

/// As PairSearch takes them.
std::vector<std::uint32_t> leaves_of(const Cluster& cluster, std::span<const std::size_t> nodes);

/// As PairSearch takes it.
double proving_share(const Case& subject);

/// A group is slow below this part of the other half of the same hosts.
constexpr double slow_group_share = 0.85;

/// Searches all of a launch's all-pairs tests at once, or its one collective.
class SearchRounds {
 public:
  SearchRounds(const Launch& launch, const Cluster& cluster, const CompletedCases& completed);

  /// The steps of the next round; none at the end. `completed` must know of the last.
  std::deque<std::vector<Case>> next();

  /// For each all-pairs test: the participants that are slow, and those that passed.
  struct Outcome {
    const AllPairs* test;
    std::vector<Participant> slow;
    std::vector<Participant> passed;
  };
  [[nodiscard]] std::vector<Outcome> outcomes() const;

 private:
  struct Search {
    /// Null for the collective.
    const AllPairs* test;
    /// For each end, its positions among the test's participants.
    std::vector<std::vector<std::size_t>> roles;
    PairSearch state;
    std::vector<Link> running = {};
  };

  void add_searches(const Case& all, const AllPairs* test);
  [[nodiscard]] Case pair_case(const Search& search, Link ends) const;
  [[nodiscard]] Case group_case(const Search& search, std::span<const std::size_t> ends) const;
  [[nodiscard]] double speed_of(const Case& subject) const;
  void take_results(Search& search) const;
  std::vector<Case> next_halves();

  const Launch& launch_;
  const Cluster& cluster_;
  const CompletedCases& completed_;
  std::vector<Search> searches_;
  unsigned round_ = 0;
  /// The two groups of the collective that ran last.
  std::array<std::vector<std::size_t>, 2> halves_;
};

}  // namespace gpupath::schedule
