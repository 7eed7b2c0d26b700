#include "analysis/blame/scales.hpp"

#include <algorithm>

#include "analysis/policy.hpp"
#include "base/statistics.hpp"

namespace gpupath::analysis {

Scales::Scales(Blame& its_blame, Criterion its_criterion)
    : blame(its_blame),
      test(blame.test),
      criterion(its_criterion),
      is_directed(test.is_directed()),
      has_noise(criterion == Criterion::peers),
      outcomes(outcomes_of(test, criterion)),
      works(2 * test.parts.size()),
      recovered(works.size()) {
  for (std::uint32_t trial = 0; trial < outcomes.size(); ++trial) {
    if (outcomes[trial] == Outcome::normal)
      works[side_of(trial, 0)] = works[side_of(trial, 1)] = true;
  }
}

bool Scales::is_clearly_normal(std::uint32_t trial) const {
  return outcomes[trial] == Outcome::normal &&
         (!has_noise || 2 * test.share_of(test.trials[trial]) >= 1 + test.slow_share.value_or(0));
}

void Scales::discount_harmless_work(const Trials& trials) {
  if (std::ranges::none_of(
          trials, [&](std::uint32_t each) { return outcomes[each] == Outcome::disturbed; }))
    return;
  const auto figure_of = [&](std::uint32_t each) {
    return std::fmax(0, advantage(test.example->metric, test.trials[each].figure, 1));
  };
  const auto time_left = [&](std::uint32_t each) {
    return 1 - test.trials[each].disturbance.share;
  };
  const double best = figure_of(std::ranges::max(trials, {}, figure_of));
  auto level = trials;
  std::erase_if(level, [&](std::uint32_t each) {
    return figure_of(each) < policy::same_figure_share * best;
  });
  const auto [least, most] = std::ranges::minmax(level, {}, time_left);
  if (level.size() < policy::fewest_same_figures ||
      policy::bad_for_each_normal * level.size() < trials.size() ||
      time_left(most) <=
          std::max(policy::enough_time_left, policy::unlike_time_left * time_left(least)) ||
      std::ranges::any_of(level,
                          [&](std::uint32_t each) { return outcomes[each] == Outcome::normal; }))
    return;
  for (const auto each : level) outcomes[each] = Outcome::bad;
}

Record Scales::weigh(const Trials& trials) const {
  Record record;
  std::vector<double> scores;
  for (auto first = trials.begin(); first != trials.end();) {
    const auto round = test.trials[*first].round;
    const auto bad_before = record.bad.size();
    const auto disturbed_before = record.disturbed.size();
    std::size_t normal = 0;
    for (scores.clear(); first != trials.end() && test.trials[*first].round == round; ++first) {
      const auto& trial = test.trials[*first];
      const bool is_bad = outcomes[*first] == Outcome::bad;
      if (outcomes[*first] == Outcome::disturbed) record.disturbed.push_back(*first);
      if (!is_bad && outcomes[*first] != Outcome::normal) continue;
      if (is_bad) record.bad.push_back(*first);
      normal += static_cast<std::size_t>(is_clearly_normal(*first));
      record.ran_alone = record.ran_alone || trial.retest == Retest::alone;
      scores.push_back(has_noise ? std::fmax(0, test.share_of(trial))
                                 : static_cast<double>(!is_bad));
    }
    if (scores.empty()) {
      record.disturbed_rounds += record.disturbed.size() > disturbed_before ? 1U : 0U;
      continue;
    }
    record.readings.push_back(middle_of(scores));
    const auto bad = record.bad.size() - bad_before;
    if (2 * bad <= scores.size()) continue;
    ++record.bad_rounds;
    record.bad_then += bad;
    record.normal_then += normal;
  }
  return record;
}

Suspect Scales::suspect_from(Suspect::Kind kind, std::size_t side, const Record& record) const {
  Suspect suspect{kind, criterion, static_cast<std::uint32_t>(side / 2),
                  static_cast<std::uint8_t>(side % 2)};
  suspect.trials = record.bad.empty() ? record.disturbed : record.bad;
  std::ranges::stable_sort(suspect.trials, {}, [&](std::uint32_t index) {
    const auto& trial = test.trials[index];
    if (trial.has_figure()) return advantage(test.example->metric, trial.figure, 1);
    return trial.result->reason.cause == Cause::corrupt_data ? -2.0 : -1.0;
  });
  suspect.rounds = static_cast<std::uint32_t>(record.readings.size());
  suspect.bad_rounds = static_cast<std::uint32_t>(record.bad_rounds);
  if (record.bad.empty() && !record.disturbed.empty()) suspect.doubt = Doubt::busy;
  return suspect;
}

bool Scales::is_beyond(const Noise& noise, const Record& record, std::size_t suspects) const {
  return !has_noise || (!record.readings.empty() &&
                        noise.chance_of_all(record.readings) * static_cast<double>(suspects) <
                            policy::false_alarm);
}

bool Scales::wants_more_rounds(const Record& record, bool is_beyond_noise) const {
  const auto rounds = record.readings.size();
  if (!is_of_speed(criterion) || rounds + record.disturbed_rounds >= policy::most_rounds_of_a_part)
    return false;
  // A GPU's other user is a job, which a retest would only disturb.
  if (rounds == 0 && !record.disturbed.empty() &&
      test.trials[record.disturbed.front()].disturbance.kind == Disturbance::Kind::gpu_in_use)
    return false;
  // More rounds can clear these, but never prove them slow.
  if (shows_the_cpu()) is_beyond_noise = true;
  if (rounds == 0) return record.disturbed_rounds < policy::most_disturbed_rounds;
  return !is_beyond_noise ||
         rounds < (has_noise && test.is_cpu_work() ? policy::confirming_launches_of_cpu_work
                                                   : policy::confirming_launches);
}

bool Scales::is_only_in_company(const Record& record) const {
  // Under four hosts, every pair runs alone.
  return is_of_speed(criterion) && test.pairs_freely() && test.parts.size() >= 4 &&
         record.readings.size() == 1 && !record.ran_alone &&
         std::ranges::any_of(record.bad, [&](std::uint32_t trial) {
           return test.share_of(test.trials[trial]) < test.slow_share.value_or(0);
         });
}

}  // namespace gpupath::analysis
