#include "schedule/pair_search.hpp"

#include <cmath>

#include "base/statistics.hpp"

namespace gpupath::schedule {
namespace {

/// Of the usual speed. Anything under it is slow, whatever the noise.
constexpr double surely_slow_share = 0.6;

}  // namespace

PairSearch::PairSearch(std::vector<std::uint32_t> leaves, double proving_share)
    : leaves_(std::move(leaves)), ends_(leaves_.size()), proving_share_(proving_share) {}

void PairSearch::add(std::span<const Trial> round) {
  ++rounds_;
  for (const auto& trial : round) {
    for (const auto end : trial.ends)
      ends_[end].trials.push_back(static_cast<std::uint32_t>(trials_.size()));
    trials_.push_back(trial);
  }
  find_usual_speed();
  usual_is_confirmed_ =
      std::ranges::count_if(trials_, [&](const Trial& trial) { return !is_slow(trial); }) > 1;
  working_leaves_.clear();
  working_uplinks_.clear();
  for (auto& end : ends_) end = {Standing::untested, std::move(end.trials), {}, 0};
  for (const auto& trial : trials_) {
    for (const auto end : trial.ends) {
      if (is_slow(trial)) continue;
      ++ends_[end].normal_trials;
      working_leaves_.insert(leaves_[end]);
      if (crosses_leaves(trial)) working_uplinks_.insert(leaves_[end]);
    }
  }
  find_slow_leaves();
  find_slow_links();
  assign_doubts();
  for (std::uint32_t end = 0; end < ends_.size(); ++end) ends_[end].standing = standing_of(end);
}

// From the screening alone: later rounds are of suspects, and have the fabric to themselves.
void PairSearch::find_usual_speed() {
  std::vector<double> speeds;
  for (const auto& trial : trials_) {
    if (trial.round == trials_.front().round || ends_.size() <= 3 || usual_ == 0)
      std::ranges::copy_if(trial.speeds, std::back_inserter(speeds),
                           [](double speed) { return speed > 0; });
  }
  if (speeds.empty() || (rounds_ > 1 && usual_ > 0 && ends_.size() > 3)) return;
  // Up to three quarters may be slow.
  std::ranges::sort(speeds);
  const double good = speeds[speeds.size() * 3 / 4];
  std::erase_if(speeds, [&](double speed) { return speed < 0.8 * good; });
  usual_ = median(speeds);
  // The slowest of many healthy pairs lies further out than the slowest of a few.
  const double reach =
      (3.3 + 0.33 * std::log(static_cast<double>(speeds.size()))) * robust_spread(speeds);
  least_ =
      usual_ * std::clamp(std::exp(-reach), surely_slow_share, speeds.size() < 16 ? 0.85 : 0.9);
}

bool PairSearch::proves_a_fault(std::uint32_t trial) const {
  const double share = std::min(proving_share_, usual_is_confirmed_ ? 1 : surely_slow_share);
  return is_slow(trials_[trial]) && std::ranges::min(trials_[trial].speeds) <= share * usual_;
}

bool PairSearch::crosses_leaves(const Trial& trial) const {
  const auto [first, second] = std::minmax(leaves_[trial.ends[0]], leaves_[trial.ends[1]]);
  return first != 0 && first != second;
}

void PairSearch::find_slow_leaves() {
  struct Tally {
    std::size_t hosts = 0;
    /// Its hosts that were slow with a leaf whose uplinks work, and those trials.
    std::set<std::uint32_t> slow_outside;
    std::vector<std::uint32_t> trials;
    /// Of those, the trials of hosts that are normal within the leaf.
    std::size_t of_working_hosts = 0;
  };
  std::map<std::uint32_t, Tally> tallies;
  for (std::uint32_t end = 0; end < ends_.size(); ++end) {
    if (leaves_[end] == 0 || working_uplinks_.contains(leaves_[end])) continue;
    auto& tally = tallies[leaves_[end]];
    ++tally.hosts;
    for (const auto index : ends_[end].trials) {
      const auto partner = partner_in(trials_[index], end);
      if (!crosses_leaves(trials_[index]) || ends_[partner].normal_trials == 0 ||
          !working_uplinks_.contains(leaves_[partner]))
        continue;
      tally.slow_outside.insert(end);
      tally.trials.push_back(index);
      tally.of_working_hosts += ends_[end].normal_trials > 0 ? 1U : 0U;
    }
  }
  slow_leaves_.clear();
  for (auto& [leaf, tally] : tallies) {
    const bool works_inside = working_leaves_.contains(leaf);
    const bool is_proven =
        (works_inside || tally.hosts > 2) &&
        std::ranges::all_of(tally.trials, [&](auto each) { return proves_a_fault(each); });
    if (works_inside ? tally.of_working_hosts >= 3
                     : tally.hosts >= 2 && tally.slow_outside.size() == tally.hosts &&
                           tally.trials.size() >= 2 * tally.hosts)
      slow_leaves_[leaf] = {works_inside, is_proven, std::move(tally.trials)};
  }
}

std::vector<std::uint32_t> PairSearch::trials_like(const Trial& trial) const {
  auto like = ends_[trial.ends[0]].trials;
  std::erase_if(like, [&](std::uint32_t index) {
    return partner_in(trials_[index], trial.ends[0]) != trial.ends[1];
  });
  return like;
}

void PairSearch::find_slow_links() {
  slow_links_.clear();
  for (std::uint32_t index = 0; index < trials_.size(); ++index) {
    const auto& trial = trials_[index];
    if (!is_slow(trial) || is_explained(trial)) continue;
    const auto like = trials_like(trial);
    // Neither end may be slow with anyone else.
    const auto is_clear = [&](std::uint32_t end) {
      return ends_[end].normal_trials > 0 &&
             ends_[end].normal_trials + like.size() == ends_[end].trials.size();
    };
    if (like.size() >= 3 && like.front() == index && std::ranges::all_of(trial.ends, is_clear) &&
        std::ranges::all_of(like, [&](auto each) { return proves_a_fault(each); }))
      slow_links_.push_back(index);
  }
}

bool PairSearch::is_explained(const Trial& trial) const {
  return std::ranges::any_of(trial.ends,
                             [&](std::uint32_t end) {
                               const auto leaf = slow_leaves_.find(leaves_[end]);
                               return leaf != slow_leaves_.end() &&
                                      (crosses_leaves(trial) || !leaf->second.only_uplinks);
                             }) ||
         std::ranges::any_of(slow_links_, [&](std::uint32_t link) {
           return std::ranges::is_permutation(trials_[link].ends, trial.ends);
         });
}

// A slow trial is the doing of the end that was never normal, or else of the one with more slow
// partners. In a tie, it may be either's.
void PairSearch::assign_doubts() {
  std::vector<std::set<std::uint32_t>> slow_with(ends_.size());
  std::vector<std::uint32_t> open;
  for (std::uint32_t index = 0; index < trials_.size(); ++index) {
    const auto& trial = trials_[index];
    if (!is_slow(trial) || is_explained(trial)) continue;
    open.push_back(index);
    for (const auto end : trial.ends) slow_with[end].insert(partner_in(trial, end));
  }
  const auto weight = [&](std::uint32_t end) {
    return ends_[end].normal_trials == 0 ? SIZE_MAX : slow_with[end].size();
  };
  for (const auto index : open) {
    for (const auto end : trials_[index].ends) {
      if (weight(end) >= weight(partner_in(trials_[index], end)))
        ends_[end].doubts.push_back(index);
    }
  }
}

PairSearch::Standing PairSearch::standing_of(std::uint32_t end) const {
  const auto& own = ends_[end];
  if (own.trials.empty()) return Standing::untested;
  if (own.doubts.empty()) return own.normal_trials > 0 ? Standing::passed : Standing::doubted;
  std::set<std::uint32_t> proven_with;
  for (const auto index : own.doubts) {
    const auto partner = partner_in(trials_[index], end);
    // Between leaves, the uplinks must be known to work, unless the host is alone in its leaf.
    const bool may_be_uplink = crosses_leaves(trials_[index]) &&
                               !working_uplinks_.contains(leaves_[end]) &&
                               std::ranges::count(leaves_, leaves_[end]) > 1 &&
                               (own.normal_trials > 0 || !working_leaves_.contains(leaves_[end]));
    if (ends_[partner].normal_trials > 0 && !may_be_uplink && proves_a_fault(index))
      proven_with.insert(partner);
  }
  if (own.normal_trials > 0)
    return proven_with.size() >= 3 ? Standing::sometimes_slow : Standing::doubted;
  // Among thousands, a healthy host is slow twice by chance. One that sat out the screening is not
  // one of thousands.
  const bool has_enough = own.doubts.size() >= 3 || ends_.size() <= 3 ||
                          trials_[own.trials.front()].round > trials_.front().round;
  return proven_with.size() >= 2 && has_enough ? Standing::slow : Standing::doubted;
}

}  // namespace gpupath::schedule
