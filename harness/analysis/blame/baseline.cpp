#include "analysis/blame/baseline.hpp"

#include <algorithm>
#include <map>

#include "analysis/blame/noise.hpp"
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
    for (auto& like : classes_) {
      like.normal = like.trials;
      count_peers(like);
      guess(like, like.trials.front()->round);
    }
    // With retests, one lucky figure no longer sets the first guess.
    if (levels_.size() > 2) {
      find_levels();
      for (auto& like : classes_) guess(like, test_.trials.back().round);
    }
    // The second pass takes in the parts that a lucky first guess made look slow.
    for (int pass = 0; pass < (levels_.size() > 2 ? 3 : 2); ++pass) {
      find_levels();
      for (auto& like : classes_) leave_out_slow_parts(like);
    }
    find_levels();
    store();
  }

 private:
  /// The trials from hosts of one kind to hosts of one kind.
  struct Class {
    std::vector<Trial*> trials;
    /// Those of parts that are not slow.
    std::vector<Trial*> normal;
    /// More is better, for a latency too.
    double speed = 0;
    /// Of the first round. Only that ties the speed down, since a later round's level adapts to it.
    double best = 0;
    bool has_peers = false;
  };

  [[nodiscard]] double speed_of(const Trial& trial) const {
    return advantage(test_.example->metric, trial.figure, 1) / levels_[trial.round];
  }
  [[nodiscard]] std::size_t side_of(const Trial& trial, std::size_t role) const {
    return 2 * std::size_t{trial.ends.at(role)} + (directed_ ? role : 0);
  }

  [[nodiscard]] double bounded(const Class& like, double speed) const {
    return test_.shares_launches() ? std::min(speed, like.best) : speed;
  }

  /// A side is slow if most of its trials are, and not only those with slow partners. Here each
  /// counts once, though a slow one is in half of the pairs of four hosts, and in most retests.
  [[nodiscard]] std::vector<const Trial*> without_slow_sides(
      std::vector<const Trial*> trials) const {
    std::vector<std::vector<double>> of_side(2 * test_.parts.size());
    for (const auto* trial : trials) {
      for (const std::size_t role : {0U, 1U})
        of_side[side_of(*trial, role)].push_back(speed_of(*trial));
    }
    std::vector<double> bests(of_side.size());
    std::vector<double> known;
    for (std::size_t side = 0; side < of_side.size(); ++side) {
      if (!of_side[side].empty())
        known.push_back(bests[side] = upper_quantile(of_side[side], 0.75));
    }
    const double least = test_.slow_share.value_or(policy::slow_share) * upper_quantile(known, 0.5);
    std::erase_if(trials, [&](const Trial* trial) {
      return std::min(bests[side_of(*trial, 0)], bests[side_of(*trial, 1)]) < least;
    });
    return trials;
  }

  void guess(Class& like, unsigned last_round) const {
    std::vector<std::vector<double>> of_part(test_.parts.size());
    std::vector<const Trial*> trials;
    for (const auto* trial : like.trials) {
      if (trial->round > last_round) break;
      trials.push_back(trial);
      const double speed = speed_of(*trial);
      if (trial->round == like.trials.front()->round) like.best = std::max(like.best, speed);
      for (const auto end : trial->ends) of_part[end].push_back(speed);
    }
    std::vector<double> bests;
    for (auto& speeds : of_part) {
      if (!speeds.empty()) bests.push_back(upper_quantile(speeds, 0.75));
    }
    // A slow part also spoils the pairs of its partners, so most pairs may be slow.
    const double good = upper_quantile(bests, test_.has_two_ends() ? 0.75 : 0.5);
    std::vector<double> all;
    if (test_.has_two_ends()) {
      for (const auto* trial : without_slow_sides(std::move(trials))) {
        if (const double speed = speed_of(*trial); speed >= policy::first_guess_share * good)
          all.push_back(speed);
      }
    }
    like.speed = bounded(like, all.empty() ? good : upper_quantile(all, 0.5));
  }

  void count_peers(Class& like) const {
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
      for (const auto* trial : like.normal) {
        if (trial->retest == Retest::control && test_.shares_launches())
          controls[trial->round].push_back(speed_of(*trial) / like.speed);
      }
    }
    for (auto& [round, shares] : controls) {
      // A single one may have stalled.
      if (shares.size() > 1) levels_[round] *= middle_of(shares);
    }
  }

  /// A side is slow if most of its trials are, and not only those with slow partners.
  void leave_out_slow_parts(Class& like) const {
    const double least = test_.slow_share.value_or(policy::slow_share);
    const auto keep = [&](const std::function<bool(std::vector<double>&)>& is_normal) {
      std::vector<std::vector<double>> shares(2 * test_.parts.size());
      for (const auto* trial : like.normal) {
        shares[side_of(*trial, 0)].push_back(speed_of(*trial) / like.speed);
        if (test_.has_two_ends())
          shares[side_of(*trial, 1)].push_back(speed_of(*trial) / like.speed);
      }
      std::vector<bool> passes;
      passes.reserve(shares.size());
      for (auto& own : shares) passes.push_back(!own.empty() && is_normal(own));
      std::erase_if(like.normal, [&](const Trial* trial) {
        return !passes[side_of(*trial, 0)] || !passes[side_of(*trial, 1)];
      });
    };
    like.normal = like.trials;
    keep([&](auto& own) { return upper_quantile(own, 0.75) >= least; });
    // Where most pairs share an uplink, the others still show what a pair can do. A control shows
    // its launch's level, however low.
    std::erase_if(like.normal, [&](const Trial* trial) {
      return trial->retest != Retest::control &&
             speed_of(*trial) < policy::first_guess_share * least * like.speed;
    });
    // Among a few hosts, a slow one lowers the figure that it is held against.
    keep([&](auto& own) {
      return own.size() < policy::fewest_like_parts || 2 * upper_quantile(own, 0.5) >= 1 + least;
    });
    std::vector<double> speeds;
    speeds.reserve(like.normal.size());
    for (const auto* trial : like.normal) speeds.push_back(speed_of(*trial));
    if (!speeds.empty()) like.speed = bounded(like, middle_of(speeds));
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
