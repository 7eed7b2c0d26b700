#include "analysis/compare/history.hpp"

#include <cmath>

namespace gpupath::compare {
namespace {

/// Splits [from, to) where its two levels differ most, if that is beyond its noise, and goes on in
/// each.
void find_steps(const std::vector<double>& logarithms, std::size_t from, std::size_t to,
                double threshold, double tail, std::vector<std::size_t>& found) {
  std::optional<std::size_t> best;
  double best_score = 1;
  for (std::size_t at = from + 1; at < to && to - from >= 3; ++at) {
    std::array<Moments, 2> sides;
    for (std::size_t i = from; i < to; ++i) sides.at(i < at ? 0 : 1).add(logarithms[i]);
    // Steps between neighbours show the noise, and other changes of level hardly widen that.
    std::vector<double> steps;
    for (std::size_t i = 1; i < logarithms.size(); ++i) {
      if (i != at) steps.push_back(std::abs(logarithms[i] - logarithms[i - 1]));
    }
    const double noise = std::max(0.005, 1.05 * median(steps));
    const double change = std::abs(sides[0].mean - sides[1].mean);
    // As between two runs, so large a change needs no estimate of the noise.
    const double reach =
        std::min(student_reach(tail / static_cast<double>(logarithms.size()),
                               std::max(1.0, 0.5 * static_cast<double>(steps.size()))),
                 std::max(6.0, 0.3 / noise));
    const double score =
        change / (reach * noise * std::sqrt(1 / sides[0].count + 1 / sides[1].count));
    if (change <= std::log1p(threshold) || score <= best_score) continue;
    best = at;
    best_score = score;
  }
  if (!best) return;
  find_steps(logarithms, from, *best, threshold, tail, found);
  found.push_back(*best);
  find_steps(logarithms, *best, to, threshold, tail, found);
}

void add_steps(PartHistory& history, double threshold, double tail) {
  std::vector<double> logarithms;
  logarithms.reserve(history.points.size());
  for (const auto& point : history.points) logarithms.push_back(std::log(point.figure));
  std::vector<std::size_t> edges{0};
  find_steps(logarithms, 0, logarithms.size(), threshold, tail, edges);
  edges.push_back(logarithms.size());
  const auto level = [&](std::size_t stretch) {
    const auto own =
        std::span(logarithms).subspan(edges[stretch], edges[stretch + 1] - edges[stretch]);
    return std::exp(median(std::vector(own.begin(), own.end())));
  };
  for (std::size_t i = 1; i + 1 < edges.size(); ++i)
    history.steps.push_back({edges[i], level(i - 1), level(i),
                             advantage(history.part.subject->metric, level(i), level(i - 1))});
}

}  // namespace

std::vector<PartHistory> histories_of(std::span<const Side> sides, double threshold) {
  std::multimap<std::string, const analysis::Summary*> runs;
  for (const auto& side : sides) {
    for (const auto& run : side.runs) runs.emplace(run.info.started, &run);
  }
  if (runs.size() < 3) return {};
  std::map<std::pair<CaseKey, std::string>, PartHistory> parts;
  for (const auto& entry : runs) {
    auto seen = observe(*entry.second, {Naming::Hosts::by_name});
    std::erase_if(seen, [](const Observation& each) {
      return pattern_of(*each.subject) == Pattern::all_pairs;
    });
    std::ranges::copy_if(observe(*entry.second, {Naming::Hosts::alone}), std::back_inserter(seen),
                         [](const Observation& each) { return !each.role.empty(); });
    for (const auto& each : seen) {
      if (each.status != Status::ok || is_imported(*each.subject)) continue;
      const auto& time =
          each.result != nullptr && !each.result->time.empty() ? each.result->time : entry.first;
      parts.try_emplace({each.key, each.host}, PartHistory{each})
          .first->second.points.push_back({time, each.figure()});
    }
  }
  std::erase_if(parts, [](const auto& entry) { return entry.second.points.size() < 3; });
  std::vector<PartHistory> all;
  for (auto& entry : parts)
    add_steps(all.emplace_back(std::move(entry.second)), threshold,
              0.025 / static_cast<double>(parts.size()));
  std::ranges::stable_sort(all, std::greater{}, [](const PartHistory& history) {
    double most = 0;
    for (const auto& step : history.steps) most = std::max({most, step.ratio, 1 / step.ratio});
    return most;
  });
  return all;
}

}  // namespace gpupath::compare
