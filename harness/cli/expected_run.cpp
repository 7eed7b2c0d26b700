#include "cli/expected_run.hpp"

#include <algorithm>
#include <atomic>

#include "benchmarks/registry.hpp"
#include "config/expectations.hpp"
#include "report/formats/columns.hpp"

namespace gpupath::cli {
namespace {

Run::Part with_expectations(
    Run::Part part, const std::function<std::optional<Expectation>(const Case&)>& expectation_of) {
  return [expectation_of, stored = std::move(part)](const Run::Visitor& visit) {
    // The pairs of one test are many, and all have the same.
    std::map<std::string, std::optional<Expectation>> known;
    return stored([&](std::span<const Measurement> repeats) {
      auto subject = repeats.front().subject;
      if (pattern_of(subject) == Pattern::all_pairs) subject.participants.clear();
      const auto id = case_id(subject);
      if (!known.contains(id)) known[id] = expectation_of(repeats.front().subject);
      std::vector<Measurement> own(repeats.begin(), repeats.end());
      for (auto& each : own) each.subject.expect = known[id];
      visit(own);
    });
  };
}

}  // namespace

config::ExpectationFile read_expectations(const std::string& text, const std::string& file) {
  return config::read_expectation_file(text, file, benchmarks::specs());
}

std::size_t usable_gpus(const Cluster& cluster, const Case& subject) {
  if (subject.participants.empty() || subject.participants.front().rank >= cluster.ranks.size())
    return 0;
  return static_cast<std::size_t>(
      std::ranges::count(cluster.nodes[cluster.ranks[subject.participants.front().rank].node].gpus,
                         "", &Gpu::unusable));
}

Parameters settings_to_select(const Case& subject) {
  auto settings = report::all_settings_of(subject);
  if (const auto* const spec = benchmarks::find(subject.benchmark)) {
    for (const auto& axis : spec->axes) settings.emplace(axis.name, axis.neutral);
  }
  return settings;
}

analysis::Summary summarize_against(const Run& run, const config::ExpectationFile& expected) {
  std::vector<std::atomic<bool>> matched(expected.tests.size());
  const auto expectation_of = [&](const Case& subject) {
    std::optional<Expectation> all;
    const auto settings = settings_to_select(subject);
    for (std::size_t i = 0; i < expected.tests.size(); ++i) {
      if (!expected.tests[i].selects(subject, settings, usable_gpus(run.info.cluster, subject)))
        continue;
      std::optional<Expectation> own;
      for (auto* each : {&own, &all})
        config::add_expectation(*each, expected.tests[i].expectation, subject);
      if (own) matched[i] = true;
    }
    return all;
  };
  auto changed = run;
  changed.info.expect = expected.inventory;
  changed.parts = [&] {
    auto parts = run.parts();
    for (auto& part : parts) part = with_expectations(std::move(part), expectation_of);
    return parts;
  };
  auto summary = analysis::summarize(changed);
  for (std::size_t i = 0; i < matched.size(); ++i) {
    if (!matched[i]) summary.unmatched.push_back(expected.tests[i].origin);
  }
  return summary;
}

}  // namespace gpupath::cli
