#include "analysis/figures/congestion.hpp"

#include <map>

#include "analysis/policy.hpp"
#include "model/benchmark_spec.hpp"

namespace gpupath::analysis {

bool Impact::is_damage() const {
  const double lost = std::max(0.0F, loaded->disturbance.share - quiet->disturbance.share);
  return factor(&Figures::median) * (1 - std::min(1.0, policy::cost_of_lost_time * lost)) >=
             policy::congested_median ||
         (factor(&Figures::p99) >= policy::congested_tail &&
          loaded->disturbance.share < policy::least_lost_share);
}

Counts Impact::counts() const {
  auto all = loaded->counts;
  return all += loaded->load.value_or(LoadResult{}).counts;
}

std::vector<Impact> impacts_of(const std::vector<CaseResult>& cases) {
  std::map<std::string, const CaseResult*> quiet;
  for (const auto& each : cases) {
    if (each.figures && tests_congestion(each.subject) && !each.subject.fabric_load)
      quiet[case_id(each.subject)] = &each;
  }
  std::vector<Impact> impacts;
  for (const auto& each : cases) {
    if (!each.figures || !each.subject.fabric_load) continue;
    auto without = each.subject;
    without.parameters[congestion_key] = name_of(Congestion::off);
    const auto found = quiet.find(case_id(without));
    if (found == quiet.end()) continue;
    const Impact own{found->second, &each};
    const auto like = std::ranges::find(impacts, test_id(each.subject), [](const Impact& known) {
      return test_id(known.loaded->subject);
    });
    const auto weight = [](const Impact& it) {
      return std::pair(it.is_damage(), it.factor(&Figures::median));
    };
    if (like == impacts.end()) {
      impacts.push_back(own);
    } else if (weight(own) > weight(*like)) {
      *like = own;
    }
  }
  return impacts;
}

}  // namespace gpupath::analysis
