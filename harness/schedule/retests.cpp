#include "schedule/retests.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "analysis/policy.hpp"

namespace gpupath::schedule {
namespace {

using analysis::Suspect;
using analysis::Trial;
using Round = std::vector<WantedTrial>;

class Chooser {
 public:
  Chooser(const analysis::Blame& blame, const Cluster& cluster, unsigned round)
      : blame_(blame),
        test_(blame.test),
        cluster_(cluster),
        round_(round),
        free_(test_.pairs_freely()),
        parts_(test_.parts.size()) {
    for (const auto& trial : test_.trials) {
      planned_ += is_planned(trial) ? 1U : 0U;
      alone_so_far_ += trial.retest == Retest::alone ? 1U : 0U;
      for (const std::size_t role : {0U, 1U}) {
        auto& part = parts_[trial.ends.at(role)];
        part.lost += !is_planned(trial) && !trial.has_figure() ? 1U : 0U;
        if (part.partners.size() < policy::most_rounds_of_a_part)
          part.partners.insert(trial.ends.at(1 - role));
      }
    }
    for (std::uint32_t part = 0; part < parts_.size(); ++part) {
      for (const auto& leaf : std::set<std::string>{leaf_of(part), ""}) {
        for (const std::size_t role : {0U, 1U})
          pools_[{role, has_passed(part, role), test_.parts[part].kind, leaf}].parts.push_back(
              part);
      }
    }
  }

  Retests choose() {
    std::vector<const Suspect*> links;
    for (const auto& each : blame_.suspects) {
      if (!each.needs_retest) continue;
      if (each.kind == Suspect::Kind::link && free_) {
        links.push_back(&each);
      } else {
        add_suspect(each);
      }
    }
    add_links(links);
    if (blame_.fast_needs_retest) repeat(*blame_.fast_trial, chosen_.alone);
    for (std::uint32_t part = 0; part < parts_.size(); ++part) {
      for (const std::size_t role : {0U, 1U}) {
        const auto& standing = blame_.standings[part].at(role);
        if (!standing.needs_retest || parts_[part].is_retested.at(role)) continue;
        free_ ? add_partners(part, role) : repeat(standing.trial.value(), chosen_.alone);
      }
    }
    for (auto* each : {&chosen_.together, &chosen_.alone}) add_controls(*each);
    return std::move(chosen_);
  }

 private:
  struct Part {
    /// The first few.
    std::set<std::uint32_t> partners;
    /// Its retests that gave no figure.
    std::size_t lost = 0;
    std::array<bool, 2> is_retested = {};
    /// Its trials in the round that runs at once. Each needs a step of its own.
    std::size_t steps = 0;
  };
  struct Pool {
    std::vector<std::uint32_t> parts;
    std::size_t drawn = 0;
  };

  [[nodiscard]] bool is_planned(const Trial& trial) const {
    return trial.round == test_.trials.front().round;
  }
  [[nodiscard]] bool has_passed(std::uint32_t part, std::size_t role) const {
    return blame_.standings[part].at(test_.is_directed() ? role : 0).passed;
  }
  [[nodiscard]] const std::string& leaf_of(std::uint32_t part) const {
    return cluster_.nodes[test_.parts[part].host].leaf_switch;
  }

  /// Whether it is idle in one of the steps that the round takes anyway.
  [[nodiscard]] bool fits(std::uint32_t part, const Round& round) const {
    return &round != &chosen_.together || parts_[part].steps < steps_;
  }

  /// Returns whether it is new in the round.
  bool add(const WantedTrial& wanted, Round& round) {
    const auto is_lost = [&](std::uint32_t end) {
      return parts_[end].lost >= policy::most_disturbed_rounds;
    };
    auto ends = wanted.ends;
    if (!test_.is_directed()) std::ranges::sort(ends);
    if (std::ranges::any_of(ends, is_lost) ||
        !taken_
             .emplace(&round, ends,
                      wanted.subject != nullptr ? case_id(as_planned(*wanted.subject)) : "")
             .second)
      return false;
    round.push_back(wanted);
    if (&round == &chosen_.together && free_) {
      for (const auto end : ends) steps_ = std::max(steps_, ++parts_[end].steps);
    }
    for (const std::size_t role : {0U, 1U})
      parts_[ends.at(role)].is_retested.at(test_.is_directed() ? role : 0) = true;
    return true;
  }

  void repeat(std::size_t index, Round& round, bool is_control = false) {
    const auto& trial = test_.trials[index];
    add({trial.ends, free_ ? nullptr : &trial.result->subject, is_control}, round);
  }

  /// Returns whether one was accepted.
  bool draw_from(Pool& pool, const std::function<bool(std::uint32_t)>& accept) const {
    for (std::size_t tries = 0;
         tries < std::min(pool.parts.size(), policy::most_rounds_of_a_part + 2); ++tries) {
      if (accept(pool.parts[(round_ * (pool.parts.size() / 3 + 1) + pool.drawn++) %
                            pool.parts.size()]))
        return true;
    }
    return false;
  }

  /// Best is a new one that passed, on the same leaf switch, so that no uplink takes part. Among
  /// those it is one that makes the round no longer; a control takes no other.
  void add_partner(std::uint32_t part, std::size_t role, Round& round, bool is_control) {
    const auto kind = test_.parts[part].kind;
    const auto partners_kind = test_.parts[*parts_[part].partners.begin()].kind;
    const bool has_like =
        pools_[{1 - role, true, kind, ""}].parts.size() > (has_passed(part, 1 - role) ? 1 : 0);
    const auto choices = {std::tuple(true, kind, leaf_of(part), true),
                          {true, kind, "", true},
                          {true, kind, "", false},
                          {false, kind, "", true},
                          {true, partners_kind, "", false},
                          {false, partners_kind, "", false}};
    for (const auto& [passed, its_kind, leaf, must_be_new] :
         std::span(choices).first(has_like || is_control ? 3 : 6)) {
      auto& pool = pools_[{1 - role, passed, its_kind, leaf}];
      const auto take = [&, must_be_new = must_be_new](std::uint32_t partner) {
        return partner != part && !(must_be_new && parts_[part].partners.contains(partner)) &&
               add({role == 0 ? std::array{part, partner} : std::array{partner, part}, nullptr,
                    is_control},
                   round);
      };
      if (draw_from(pool, [&](auto partner) { return fits(partner, round) && take(partner); }) ||
          (!is_control && draw_from(pool, take)))
        return;
    }
  }

  void add_partners(std::uint32_t part, std::size_t role, bool is_busy = false) {
    for (std::size_t i = 0;
         i < (is_busy || blame_.spread > policy::quiet_spread ? policy::partners_in_a_retest : 1);
         ++i)
      add_partner(part, role, chosen_.together, false);
  }

  void add_suspect(const Suspect& suspect) {
    // With several partners for each host already, what is left to rule out is the other pairs'
    // traffic.
    const bool has_had_partners = planned_ >= policy::fewest_like_parts * parts_.size() &&
                                  suspect.partners >= policy::fewest_partners;
    if (free_ && suspect.kind == Suspect::Kind::part && !has_had_partners)
      return add_partners(suspect.part, suspect.role, suspect.doubt == analysis::Doubt::busy);
    const auto count = free_ ? std::min(suspect.trials.size(), policy::partners_in_a_retest)
                             : suspect.trials.size();
    for (std::size_t i = 0; i < count; ++i)
      repeat(suspect.trials[(i * suspect.trials.size() / count + round_) % suspect.trials.size()],
             test_.shape == analysis::Test::Shape::groups ? chosen_.together : chosen_.alone);
  }

  /// Stalls slow a few pairs, which can be retested at once. Shared uplinks slow many, of which a
  /// sample shows whether they are normal alone.
  void add_links(const std::vector<const Suspect*>& links) {
    const bool are_few = links.size() <= policy::most_lone_pairs;
    if (!are_few && static_cast<double>(links.size()) <=
                        policy::stalled_share * static_cast<double>(planned_)) {
      for (const auto* each : links) repeat(each->middle_trial(), chosen_.together);
      return;
    }
    for (const auto* each : links) {
      const bool is_sampled =
          each->rounds == 1 && !are_few &&
          (!each->is_finding() || parts_[each->part].is_retested.at(each->role));
      if (!is_sampled && alone_so_far_ + chosen_.alone.size() <
                             policy::lone_trials_for_each_part * parts_.size() +
                                 policy::most_lone_pairs * policy::confirming_launches)
        repeat(each->middle_trial(), chosen_.alone);
    }
  }

  void add_controls(Round& round) {
    // Controls in launches of their own only add to what a few parts show of the noise.
    if (round.empty() || !test_.slow_share ||
        (!test_.shares_launches() && parts_.size() >= policy::many_like_parts))
      return;
    const double noise = std::pow(blame_.spread / policy::quiet_spread, 2);
    const auto wanted =
        round.size() + std::max(std::clamp(static_cast<std::size_t>(noise * policy::usual_controls),
                                           policy::usual_controls, policy::most_controls),
                                &round == &chosen_.together ? round.size() / 4 : 0);
    const auto needed = noise > 1 ? wanted : round.size() + policy::fewest_controls;
    fill_with_controls(round, wanted);
    for (std::size_t before = 0;
         &round == &chosen_.together && before < round.size() && round.size() < needed;) {
      before = round.size();
      ++steps_;
      fill_with_controls(round, wanted);
    }
  }

  void fill_with_controls(Round& round, std::size_t wanted) {
    // A prime, which spreads them over the hosts.
    constexpr std::size_t stride = 1'000'003;
    for (std::size_t i = 0;
         i < planned_ * (free_ ? policy::partners_in_a_retest : 1) && round.size() < wanted; ++i) {
      const auto index = (i + round_ * policy::usual_controls) * stride % planned_;
      const auto part = test_.trials[index].ends.at(test_.is_directed() ? 0 : i % 2);
      if (!has_passed(part, 0) || !fits(part, round)) continue;
      free_ ? add_partner(part, 0, round, true) : repeat(index, round, true);
    }
  }

  const analysis::Blame& blame_;
  const analysis::Test& test_;
  const Cluster& cluster_;
  std::size_t round_;
  bool free_;
  std::vector<Part> parts_;
  /// By role, by whether they passed in it, by kind, and by leaf switch, which is empty for any.
  std::map<std::tuple<std::size_t, bool, std::uint32_t, std::string>, Pool> pools_;
  std::size_t planned_ = 0;
  std::size_t alone_so_far_ = 0;
  /// The most of any Part::steps, or more where controls need them.
  std::size_t steps_ = 1;
  std::set<std::tuple<const Round*, std::array<std::uint32_t, 2>, std::string>> taken_;
  Retests chosen_;
};

}  // namespace

Retests choose_retests(const analysis::Blame& blame, const Cluster& cluster, unsigned round) {
  const auto& test = blame.test;
  // Flows cannot be repeated one by one, and a figure over time is not one to improve on.
  if (test.shape == analysis::Test::Shape::flows || test.example->sampling.whole_time) return {};
  return Chooser(blame, cluster, round).choose();
}

}  // namespace gpupath::schedule
