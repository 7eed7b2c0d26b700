#include "analysis/blame/baseline.hpp"

#include <algorithm>
#include <map>

#include "analysis/policy.hpp"
#include "base/statistics.hpp"

namespace gpupath::analysis {
namespace {

class Baseline {
 public:
  explicit Baseline(Test& test) : test_(test), directed_(test.is_directed()) {
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> numbers;
    for (auto& trial : test.trials) {
      if (!(trial.figure > 0)) continue;
      const auto kinds = std::pair(test.parts[trial.ends[0]].kind, test.parts[trial.ends[1]].kind);
      const auto key =
          directed_ || kinds.first < kinds.second ? kinds : std::pair(kinds.second, kinds.first);
      const auto number = numbers.try_emplace(key, classes_.size()).first->second;
      if (number == classes_.size()) classes_.emplace_back();
      classes_[number].trials.push_back(&trial);
    }
    levels_.assign(test.trials.back().round + 1, 1);
  }

  void find() {
    for (auto& like : classes_) guess(like);
    // The second pass takes in the parts that a lucky first guess made look slow.
    for (int pass = 0; pass < 2; ++pass) {
      find_levels();
      leave_out_slow_parts();
    }
    find_levels();
    store();
  }

 private:
  /// The trials from hosts of one kind to hosts of one kind.
  struct Class {
    std::vector<Trial*> trials;
    /// More is better, for a latency too.
    double speed = 0;
    bool has_peers = false;
  };

  [[nodiscard]] double speed_of(const Trial& trial) const {
    return advantage(test_.example->metric, trial.figure, 1) / levels_[trial.round];
  }
  [[nodiscard]] std::size_t side_of(const Trial& trial, std::size_t role) const {
    return 2 * std::size_t{trial.ends.at(role)} + (directed_ ? role : 0);
  }

  void guess(Class& like) const {
    std::vector<std::vector<double>> of_part(test_.parts.size());
    std::vector<double> all;
    for (const auto* trial : like.trials) {
      if (trial->round != like.trials.front()->round) break;
      all.push_back(speed_of(*trial));
      for (const auto end : trial->ends) of_part[end].push_back(all.back());
    }
    std::vector<double> bests;
    for (auto& speeds : of_part) {
      if (!speeds.empty()) bests.push_back(upper_quantile(speeds, 0.75));
    }
    // A slow part also spoils the pairs of its partners, so most pairs may be slow.
    const double good = upper_quantile(bests, test_.has_two_ends() ? 0.75 : 0.5);
    std::erase_if(all, [&](double speed) { return speed < policy::first_guess_share * good; });
    like.speed = test_.has_two_ends() ? upper_quantile(all, 0.5) : good;

    std::vector<bool> is_in(test_.parts.size());
    for (const auto* trial : like.trials) is_in[trial->ends[0]] = is_in[trial->ends[1]] = true;
    std::map<std::uint32_t, std::size_t> of_kind;
    for (std::size_t part = 0; part < is_in.size(); ++part) {
      if (is_in[part]) ++of_kind[test_.parts[part].kind];
    }
    // A host that is the only one of its kind is in all of these pairs.
    like.has_peers =
        static_cast<std::size_t>(std::ranges::count(is_in, true)) >= policy::fewest_like_parts &&
        std::ranges::all_of(of_kind, [](auto& entry) { return entry.second > 1; });
  }

  void find_levels() {
    std::map<unsigned, std::vector<double>> controls;
    for (const auto& like : classes_) {
      for (const auto* trial : like.trials) {
        if (trial->retest == Retest::control)
          controls[trial->round].push_back(speed_of(*trial) / like.speed);
      }
    }
    for (auto& [round, shares] : controls) {
      // Of two, one may have stalled; a single one tells nothing.
      if (shares.size() > 1)
        levels_[round] *= shares.size() > 2 ? median(shares) : std::ranges::max(shares);
    }
  }

  void leave_out_slow_parts() {
    const double least = test_.slow_share.value_or(policy::slow_share);
    std::vector<bool> works(2 * test_.parts.size());
    for (const auto& like : classes_) {
      for (const auto* trial : like.trials) {
        if (speed_of(*trial) >= least * like.speed)
          works[side_of(*trial, 0)] = works[side_of(*trial, 1)] = true;
      }
    }
    for (auto& like : classes_) {
      std::vector<double> speeds;
      for (const auto* trial : like.trials) {
        // Where most pairs share an uplink, the others still show what a pair can do.
        const bool counts = trial->retest == Retest::no || trial->retest == Retest::control;
        if (counts && works[side_of(*trial, 0)] && works[side_of(*trial, 1)] &&
            speed_of(*trial) >= policy::first_guess_share * least * like.speed)
          speeds.push_back(speed_of(*trial));
      }
      if (!speeds.empty()) like.speed = upper_quantile(speeds, 0.5);
    }
  }

  void store() {
    std::vector<double> fastest(2 * test_.parts.size());
    for (const auto& like : classes_) {
      for (const auto* trial : like.trials) {
        for (const std::size_t role : {0U, 1U})
          fastest[side_of(*trial, role)] = std::max(fastest[side_of(*trial, role)], like.speed);
      }
    }
    for (const auto& like : classes_) {
      for (auto* trial : like.trials) {
        trial->usual = static_cast<float>(
            advantage(test_.example->metric, like.speed * levels_[trial->round], 1));
        trial->has_peers = like.has_peers;
        for (const std::size_t role : {0U, 1U})
          trial->held_back.at(role) =
              like.speed < policy::slow_share * fastest[side_of(*trial, role)];
      }
    }
  }

  Test& test_;
  bool directed_;
  std::vector<Class> classes_;
  /// By round.
  std::vector<double> levels_;
};

}  // namespace

void find_usual_figures(Test& test) {
  Baseline(test).find();
}

}  // namespace gpupath::analysis
