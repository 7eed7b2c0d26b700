#include "plan/run_time.hpp"

#include <set>

#include "plan/jobs.hpp"

namespace gpupath::plan {

Seconds estimate_time(const Plan& plan, const std::vector<Launch>& launches) {
  // Warm-up and verification, and for a launch its start.
  const auto time_of = [](const Case& subject) {
    return 1.1 * subject.sampling.max_time + Seconds{subject.local() ? 0.3 : 0.05};
  };
  Seconds total{};
  for (const auto& launch : launches) {
    total += Seconds{3 + 0.01 * static_cast<double>(launch.ranks.size())};
    for (const auto& step : launch.steps) total += time_of(step.front());
    if (!launch.steps.empty()) continue;
    std::set<std::string> at_once;
    for (const auto& subject : launch.cases) {
      if (const auto key = batch_key(subject); key.empty() || at_once.insert(key).second)
        total += time_of(subject);
    }
    for (const auto& all_pairs : launch.all_pairs_tests)
      total += time_of(all_pairs.all) * static_cast<double>(all_pairs.step_count());
  }
  return total * plan.repeats;
}

}  // namespace gpupath::plan
