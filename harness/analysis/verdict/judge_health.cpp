// What differs for a health check, which has one host, and may measure nothing.
#include "analysis/verdict/evidence.hpp"

namespace gpupath::analysis {

void judge_health(Evidence& evidence, doctor::Diagnosis& diagnosis) {
  const auto& info = evidence.summary.info;
  const auto& node = evidence.nodes.front();
  const auto doubt = [&](const std::string& rule, const std::string& device,
                         const std::string& text, const std::string& fix) {
    evidence.add({.place = Place::host,
                  .rule = rule,
                  .hosts = {node.name},
                  .device = device,
                  .evidence = text,
                  .fix = fix});
  };
  if (!evidence.summary.complete)
    doubt("incomplete", "", fmt::format("Not all was checked: {}.", join(info.preflight, "; ")),
          "Give it a longer --deadline, and keep nvidia-persistenced running.");
  const auto expected = info.expect.value_or(Inventory{});
  const bool has_gpu = std::ranges::count(node.gpus, "", &Gpu::unusable) > 0;
  if (!node.gpus.empty() && expected.gpus != 0U && !node.cuda_problem.empty() &&
      !evidence.is_faulty(node.name)) {
    doubt("no-gpu-driver", "",
          fmt::format("It has {}, and {}: {}.", counted(node.gpus.size(), "GPU"),
                      has_gpu ? "CUDA offers none" : "no driver for any", node.cuda_problem),
          "Check the driver with 'nvidia-smi'. To drain for this, expect a number of GPUs.");
  } else if (const auto missing =
                 std::ranges::find_if(node.gpus, [](auto& gpu) { return !gpu.unusable.empty(); });
             missing != node.gpus.end() && !expected.gpus) {
    doubt("not-measured", fmt::format("GPU{}", missing - node.gpus.begin()),
          fmt::format("It is on the bus, but cannot be used: {}.", missing->unusable),
          "If that is meant, expect the number of GPUs that work.");
  }
  for (auto& each : diagnosis.findings) {
    // A board may be built so, and a port unused. What the user expects settles that.
    const bool is_settled =
        (each.rule == "port-down" && expected.nics) ||
        (each.rule.starts_with("pcie-") && (expected.gpu_link_width || expected.nic_link_width));
    if (each.blame != doctor::Blame::hardware || each.severity != doctor::Severity::warning ||
        is_settled)
      continue;
    each.in_verdict = true;
    for (const auto& site : each.sites) doubt(each.rule, site.device, each.evidence, each.fix);
  }
  for (auto& fault : evidence.take_faults()) {
    // It would drain every node that is set up alike.
    if (fault.place == Place::setup) fault.state = State::inconclusive;
    fault.command = fault.state == State::faulty ? "" : "gpupath health --deadline 60s";
    evidence.add(std::move(fault));
  }
}

}  // namespace gpupath::analysis
