#include "analysis/compare/matching.hpp"

#include <algorithm>
#include <set>

namespace gpupath::compare {
namespace {

using Observations = std::vector<Observation>;

/// What a match may overlook, each with all before it.
enum class Overlooked { nothing, how, where, memory };

CaseKey blurred(const Observation& seen, Overlooked level) {
  auto key = seen.key;
  if (level != Overlooked::nothing) key.how.clear();
  if ((level == Overlooked::where || level == Overlooked::memory) && seen.subject->transport())
    key.where.clear();
  if (level == Overlooked::memory) key.memory.clear();
  return key;
}

bool has_one_transport(const Observations& side) {
  std::set<std::string_view> transports;
  for (const auto& seen : side) {
    if (seen.subject->transport()) transports.insert(seen.key.how);
  }
  return transports.size() == 1;
}

class Matcher {
 public:
  explicit Matcher(Matching& matching)
      : matching_(matching),
        sides_{&matching.base, &matching.other},
        taken_{std::vector<bool>(matching.base.size()), std::vector<bool>(matching.other.size())},
        transport_is_the_change_(has_one_transport(matching.base) &&
                                 has_one_transport(matching.other)) {}

  void match_at(Overlooked level) {
    std::map<CaseKey, std::array<std::vector<std::size_t>, 2>> groups;
    for (const std::size_t side : {0U, 1U}) {
      for (std::size_t i = 0; i < sides_.at(side)->size(); ++i) {
        const auto& seen = (*sides_.at(side))[i];
        if (!taken_.at(side)[i] && seen.status == Status::ok)
          groups[blurred(seen, level)].at(side).push_back(i);
      }
    }
    for (const auto& entry : groups) {
      const auto& [ours, theirs] = entry.second;
      if (ours.empty() || theirs.empty() || !belong_together(ours, theirs, level)) continue;
      for (const auto first : ours) {
        for (const auto second : theirs) {
          matching_.pairs.emplace_back(first, second);
          taken_[0][first] = taken_[1][second] = true;
        }
      }
    }
  }

 private:
  [[nodiscard]] bool belong_together(const std::vector<std::size_t>& ours,
                                     const std::vector<std::size_t>& theirs,
                                     Overlooked level) const {
    const auto& first = matching_.base[ours.front()];
    const auto& second = matching_.other[theirs.front()];
    const bool one_each = ours.size() == 1 && theirs.size() == 1;
    if (level == Overlooked::memory)
      return one_each && (!has_known_memory(*first.subject) || !has_known_memory(*second.subject));
    // An imported figure names no transport, so it stands against each.
    const bool imported = (ours.size() == 1 && is_imported(*first.subject)) ||
                          (theirs.size() == 1 && is_imported(*second.subject));
    return level == Overlooked::nothing || imported ||
           (level == Overlooked::how && one_each && transport_is_the_change_);
  }

  Matching& matching_;
  std::array<const Observations*, 2> sides_;
  std::array<std::vector<bool>, 2> taken_;
  bool transport_is_the_change_;
};

void match_in_order(Matching& matching) {
  const auto is_alike = [](const Observation& ours, const Observation& theirs) {
    return ours.subject->benchmark == theirs.subject->benchmark &&
           ours.subject->metric == theirs.subject->metric && ours.key.size == theirs.key.size;
  };
  if (!std::ranges::equal(matching.base, matching.other, is_alike)) return;
  for (std::size_t i = 0; i < matching.base.size(); ++i) {
    if (matching.base[i].status == Status::ok && matching.other[i].status == Status::ok)
      matching.pairs.emplace_back(i, i);
  }
}

std::size_t launches_matched(const Matching& matching) {
  std::size_t count = 0;
  for (const auto& [base, other] : matching.pairs)
    count += matching.base[base].launches + matching.other[other].launches;
  return count;
}

}  // namespace

Matching match_cases(const Side& base, const Side& other, bool in_order) {
  std::optional<Matching> best;
  for (const auto hosts : {Naming::Hosts::by_name, Naming::Hosts::by_position}) {
    for (const bool gpus_by_order : {false, true}) {
      const Naming naming{hosts, gpus_by_order};
      Matching trial{naming, observe(base, naming), observe(other, naming), {}};
      Matcher matcher(trial);
      using enum Overlooked;
      for (const auto level : {nothing, how, where, memory}) matcher.match_at(level);
      if (!best || launches_matched(trial) > launches_matched(*best)) best = std::move(trial);
    }
  }
  if (in_order && best->pairs.empty()) match_in_order(*best);
  std::ranges::sort(best->pairs);
  return std::move(*best);
}

}  // namespace gpupath::compare
