#include "analysis/summary.hpp"

#include "analysis/contention.hpp"
#include "analysis/gpu_states.hpp"
#include "analysis/warnings.hpp"

namespace gpupath::analysis {

Summary summarize(const Run& run, const std::function<void(const CaseResult&)>& each_pair) {
  Summary summary{run.info, {}, {}, {}};
  Warnings warnings(run.info);
  Ceilings ceilings(run.info.cluster);
  MatrixBuilder matrices(run.info.cluster);
  summary.warnings = run.read([&](std::span<const Measurement> repeats) {
    warnings.add(repeats);
    auto result = combine(repeats);
    if (result.figures)
      result.ceiling = ceilings.of({result.subject, result.placements, result.paths},
                                   Bandwidth{result.figures->median * 1e9});
    const bool in_matrix = matrices.add(result);
    if (!in_matrix || !result.figures || is_retest(result.subject)) {
      summary.cases.push_back(std::move(result));
    } else if (each_pair) {
      each_pair(result);
    }
  });
  summary.matrices = matrices.take();
  add_alone_figures(summary.cases);
  for (const auto& more : {warnings.all(), gpu_warnings(summary.cases)})
    summary.warnings.insert(summary.warnings.end(), more.begin(), more.end());
  return summary;
}

}  // namespace gpupath::analysis
