// Which pairs a search measures next.
#include <functional>

#include "schedule/pair_search.hpp"

namespace gpupath::schedule {
namespace {

constexpr unsigned most_search_rounds = 12;
/// A fault that comes and goes needs this many to show three times.
constexpr std::size_t most_trials_of_an_end = 9;

}  // namespace

// Neighbours share no uplink with other pairs. Two hosts of each leaf meet the leaves before and
// after it, so that its uplinks are tested too, and by so few flows that they cannot be full.
std::vector<Link> PairSearch::first_round() const {
  std::map<std::uint32_t, std::vector<std::size_t>> by_leaf;
  for (std::size_t end = 0; end < ends_.size(); ++end) by_leaf[leaves_[end]].push_back(end);
  std::vector<std::size_t> order;
  std::vector<std::size_t> outward;
  for (const auto& [leaf, hosts] : by_leaf) {
    const auto leaving = leaf == 0 || by_leaf.size() == 1
                             ? 0
                             : std::min<std::size_t>(hosts.size(), 2 + hosts.size() % 2);
    const auto split = hosts.end() - static_cast<std::ptrdiff_t>(leaving);
    order.insert(leaf == 0 ? order.end() : order.begin(), hosts.begin(), split);
    outward.insert(outward.end(), split, hosts.end());
  }
  if (!outward.empty()) std::rotate(outward.begin(), outward.begin() + 1, outward.end());
  order.insert(order.end(), outward.begin(), outward.end());
  std::vector<Link> pairs;
  for (std::size_t i = 0; i + 1 < order.size(); i += 2) pairs.push_back({order[i], order[i + 1]});
  return pairs;
}

class PairSearch::Chooser {
 public:
  explicit Chooser(const PairSearch& search)
      : search_(search), ends_(search.ends_), busy_(ends_.size()) {
    for (std::uint32_t end = 0; end < ends_.size(); ++end) {
      by_leaf_[search.leaves_[end]].push_back(end);
      if (wants_trial(end)) waiting_.push_back(end);
    }
    // Suspects choose first, since they need partners that they have not met.
    std::ranges::stable_sort(waiting_, {}, [&](std::uint32_t end) {
      return std::pair(ends_[end].trials.empty(), ends_[end].trials.size());
    });
  }

  std::vector<Link> choose() {
    for (const auto end : waiting_) {
      if (const auto partner = busy_[end] ? std::nullopt : partner_for(end)) pair(end, *partner);
    }
    // Of three hosts, one is in every pair but one, so none is known to be normal before that.
    for (std::uint32_t end = 0; end < 3 && ends_.size() == 3 && pairs_.empty(); ++end) {
      if (!have_met(end, (end + 1) % 3)) pair(end, (end + 1) % 3);
    }
    return std::move(pairs_);
  }

 private:
  [[nodiscard]] bool wants_trial(std::uint32_t end) const {
    const auto& own = ends_[end];
    const auto leaf = search_.slow_leaves_.find(search_.leaves_[end]);
    if (leaf != search_.slow_leaves_.end() && !leaf->second.only_uplinks) return false;
    return (own.standing == Standing::untested || own.standing == Standing::doubted) &&
           own.trials.size() < most_trials_of_an_end;
  }

  void pair(std::uint32_t end, std::uint32_t partner) {
    busy_[end] = busy_[partner] = true;
    pairs_.push_back({std::min(end, partner), std::max(end, partner)});
  }

  [[nodiscard]] bool have_met(std::uint32_t end, std::uint32_t other) const {
    return std::ranges::any_of(ends_[end].trials, [&](std::uint32_t index) {
      return partner_in(search_.trials_[index], end) == other;
    });
  }

  /// The next free host that passes `test`, from where the last search of all hosts ended.
  std::optional<std::uint32_t> find_anywhere(const std::function<bool(std::uint32_t)>& test) {
    for (std::size_t step = 0; step < ends_.size(); ++step) {
      cursor_ = (cursor_ + 1) % static_cast<std::uint32_t>(ends_.size());
      if (!busy_[cursor_] && test(cursor_)) return cursor_;
    }
    return std::nullopt;
  }

  std::optional<std::uint32_t> find_in_leaf(std::uint32_t end,
                                            const std::function<bool(std::uint32_t)>& test) {
    if (search_.leaves_[end] == 0) return std::nullopt;
    const auto& hosts = by_leaf_[search_.leaves_[end]];
    const auto found = std::ranges::find_if(
        hosts, [&](std::uint32_t other) { return !busy_[other] && test(other); });
    return found != hosts.end() ? std::optional(*found) : std::nullopt;
  }

  /// Its one slow pair, if both ends are normal with others, until that has run three times.
  [[nodiscard]] std::optional<std::uint32_t> pair_to_repeat(std::uint32_t end) const {
    const auto& trial = search_.trials_[ends_[end].doubts.front()];
    const auto partner = partner_in(trial, end);
    const auto like = search_.trials_like(trial);
    const bool is_open =
        like.size() < 3 && like == ends_[end].doubts && ends_[partner].normal_trials > 0;
    return is_open && !busy_[partner] ? std::optional(partner) : std::nullopt;
  }

  std::optional<std::uint32_t> partner_for(std::uint32_t end) {
    const auto& own = ends_[end];
    const auto leaf = search_.leaves_[end];
    const auto is_new = [&](std::uint32_t other) { return other != end && !have_met(end, other); };
    const auto has_passed = [&](std::uint32_t other) {
      return ends_[other].standing == Standing::passed && is_new(other);
    };
    const auto is_outside = [&](std::uint32_t other) {
      return search_.leaves_[other] != leaf &&
             search_.working_uplinks_.contains(search_.leaves_[other]);
    };
    const bool has_leaf = leaf != 0 && !search_.working_uplinks_.empty();
    if (own.normal_trials > 0 && !own.doubts.empty()) {
      const bool tests_uplinks = has_leaf && !search_.working_uplinks_.contains(leaf);
      if (const auto found = tests_uplinks ? find_anywhere([&](auto other) {
            return has_passed(other) && is_outside(other);
          })
                                           : pair_to_repeat(end))
        return found;
    }
    if (const auto found = find_in_leaf(end, has_passed)) return found;
    // Where no host of a leaf has passed, its hosts first try each other.
    const bool tried_inside = std::ranges::any_of(own.trials, [&](std::uint32_t index) {
      return !search_.crosses_leaves(search_.trials_[index]);
    });
    if (const auto found = tried_inside ? std::nullopt : find_in_leaf(end, is_new)) return found;
    if (const auto found = find_anywhere(
            [&](auto other) { return has_passed(other) && (!has_leaf || is_outside(other)); }))
      return found;
    if (const auto found = find_anywhere(has_passed)) return found;
    // In a small fleet, or one in which most pairs failed.
    if (own.normal_trials == 0 && own.trials.size() >= 3) return std::nullopt;
    if (const auto found = find_anywhere(
            [&](auto other) { return is_new(other) && ends_[other].normal_trials > 0; }))
      return found;
    return own.normal_trials == 0
               ? find_anywhere([&](auto other) { return is_new(other) && wants_trial(other); })
               : std::nullopt;
  }

  const PairSearch& search_;
  const std::vector<End>& ends_;
  std::vector<bool> busy_;
  std::map<std::uint32_t, std::vector<std::uint32_t>> by_leaf_;
  std::vector<std::uint32_t> waiting_;
  std::uint32_t cursor_ = 0;
  std::vector<Link> pairs_;
};

std::vector<Link> PairSearch::next_round() const {
  if (rounds_ == 0) return first_round();
  return rounds_ < most_search_rounds ? Chooser(*this).choose() : std::vector<Link>{};
}

}  // namespace gpupath::schedule
