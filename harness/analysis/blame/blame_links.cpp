#include <algorithm>
#include <unordered_map>

#include "analysis/blame/scales.hpp"
#include "analysis/policy.hpp"

namespace gpupath::analysis {
namespace {

class LinkBlame {
 public:
  explicit LinkBlame(Scales& scales)
      : scales_(scales), test_(scales.test), normal_(scales.works.size()), bad_(normal_.size()) {
    // In the order of their first bad trials.
    std::unordered_map<std::uint64_t, std::size_t> positions;
    for (std::uint32_t trial = 0; trial < test_.trials.size(); ++trial) {
      const auto outcome = scales.outcomes[trial];
      if (outcome == Outcome::bad || outcome == Outcome::disturbed)
        positions.try_emplace(key_of(trial), positions.size());
    }
    links_.resize(positions.size());
    for (std::uint32_t trial = 0; trial < test_.trials.size() && !links_.empty(); ++trial) {
      if (const auto found = positions.find(key_of(trial)); found != positions.end()) {
        links_[found->second].push_back(trial);
      } else if (scales.outcomes[trial] == Outcome::normal) {
        note_normal({trial});
      }
    }
  }

  void blame() {
    std::vector<Record> open;
    for (const auto& trials : links_) {
      auto record = scales_.weigh(trials);
      const auto sides = {scales_.side_of(trials.front(), 0), scales_.side_of(trials.front(), 1)};
      if (passes(record)) {
        note_normal(trials);
        for (const auto side : sides)
          scales_.recovered[side] = scales_.recovered[side] || record.readings.size() > 1;
        continue;
      }
      for (const auto side : sides) ++bad_[side];
      open.push_back(std::move(record));
    }
    if (open.empty()) return;
    count_ = shares_.size() + open.size();
    noise_ = Noise(scales_.normal_shares, std::move(shares_), test_.slow_share.value_or(0));
    for (const auto& record : open) scales_.blame.suspects.push_back(suspect_of(record));
  }

 private:
  [[nodiscard]] std::uint64_t key_of(std::uint32_t trial) const {
    const auto [first, second] =
        std::minmax({scales_.side_of(trial, 0), scales_.side_of(trial, 1)});
    return first << 32U | second;
  }

  void note_normal(const Trials& trials) {
    for (const std::size_t role : {0U, 1U}) ++normal_[scales_.side_of(trials.front(), role)];
    for (const auto trial : trials) {
      if (const double share = test_.share_of(test_.trials[trial]);
          share > 0 && scales_.outcomes[trial] != Outcome::disturbed)
        shares_.push_back(share);
    }
  }

  [[nodiscard]] bool passes(const Record& record) const {
    if (!is_of_speed(scales_.criterion) || record.readings.empty()) return false;
    if (!scales_.has_noise || test_.share_is_given) return !record.is_mostly_bad();
    const auto slow = std::ranges::count_if(record.readings, [&](double share) {
      return share < std::min(policy::slow_share_of_links, *test_.slow_share);
    });
    return 2 * slow <= std::ssize(record.readings);
  }

  /// Whether the bad pair is a rare exception for this end of it.
  [[nodiscard]] bool is_clear(std::size_t side) const {
    return normal_[side] > 0 &&
           (bad_[side] == 1 || policy::normal_for_each_bad_link * bad_[side] <= normal_[side]);
  }

  [[nodiscard]] bool can_be_proven(const Record& record) const {
    const auto trial = record.bad.front();
    if (!test_.pairs_freely() || !is_clear(scales_.side_of(trial, 0)) ||
        !is_clear(scales_.side_of(trial, 1)))
      return false;
    switch (scales_.criterion) {
      case Criterion::failure:
        return record.is_mostly_bad() &&
               (record.bad_rounds >= policy::confirming_launches ||
                test_.trials[trial].result->reason.cause == Cause::unreachable);
      case Criterion::peers: return !scales_.shows_the_cpu();
      case Criterion::limit: return has_limit(*test_.example);
      case Criterion::path:
      case Criterion::errors:
      case Criterion::unknown: break;
    }
    return false;
  }

  [[nodiscard]] Suspect suspect_of(const Record& record) const {
    const auto trial = (record.bad.empty() ? record.disturbed : record.bad).front();
    auto suspect = scales_.suspect_from(Suspect::Kind::link, scales_.side_of(trial, 0), record);
    const bool is_beyond = scales_.is_beyond(noise_, record, count_);
    suspect.needs_retest = scales_.wants_more_rounds(record, is_beyond);
    // Pairs that run at once may share an uplink in a few rounds by chance.
    const bool in_company = is_of_speed(scales_.criterion) && !record.ran_alone &&
                            test_.parts.size() >= 4 && test_.pairs_freely() &&
                            record.readings.size() < policy::confirming_launches;
    if (suspect.doubt != Doubt::busy)
      suspect.doubt = can_be_proven(record) && is_beyond &&
                              !(scales_.has_noise ? in_company : scales_.is_only_in_company(record))
                          ? Doubt::none
                          : Doubt::unplaced;
    if (!scales_.has_noise || suspect.doubt == Doubt::none) return suspect;

    if (record.readings.size() == 1) {
      // Among thousands of pairs, some are slow by chance.
      const double chance = noise_.chance_by_width(record.readings.front());
      suspect.needs_retest = suspect.needs_retest && chance < policy::ordinary_chance / 5;
      if (chance * static_cast<double>(count_) > policy::ordinary_chance && test_.pairs_freely())
        suspect.doubt = Doubt::ordinary;
    }
    if (in_company && suspect.doubt != Doubt::ordinary &&
        (scales_.recovered[scales_.side_of(trial, 0)] ||
         scales_.recovered[scales_.side_of(trial, 1)]))
      suspect.doubt = Doubt::like_recovered_pairs;
    return suspect;
  }

  Scales& scales_;
  const Test& test_;
  /// The trials of each pair that has a bad one.
  std::vector<Trials> links_;
  /// For each side: its pairs that passed, and those that did not.
  std::vector<std::size_t> normal_;
  std::vector<std::size_t> bad_;
  /// Of the trials of pairs that passed.
  std::vector<double> shares_;
  std::size_t count_ = 0;
  Noise noise_;
};

}  // namespace

void blame_links(Scales& scales) {
  LinkBlame(scales).blame();
}

}  // namespace gpupath::analysis
