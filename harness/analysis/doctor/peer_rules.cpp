#include "analysis/doctor/rule.hpp"

namespace gpupath::doctor {
namespace {

using enum Severity;

constexpr const char* unsupported_fix =
    "GeForce cards, and some chipsets, have no peer access over PCIe. Use an NVLink bridge or "
    "cards that have it, or keep traffic between GPUs low.";

bool is_peer_pair(const CaseResult& result) {
  return result.subject.local && result.subject.local->pattern == PeerPattern::matrix &&
         gpus_of(result.subject).size() == 2;
}

std::string pair_name(const CaseResult& result) {
  const auto gpus = gpus_of(result.subject);
  return fmt::format("GPU{}->GPU{}", gpus[0], gpus[1]);
}

void unsupported(const Patient& /*patient*/, const Host& host, Notes& notes) {
  Words pairs;
  for (const auto* each : host.cases) {
    if (is_peer_pair(*each) && contains(each->reason, "no peer access"))
      add_once(pairs, pair_name(*each));
  }
  if (pairs.empty()) return;
  double best = 0;
  for (const auto* each : host.cases) {
    const bool comparable = each->figures && each->subject.metric == Metric::bandwidth &&
                            is_peer_pair(*each) && setting(*each, "direction") != "both";
    if (comparable && std::ranges::count(pairs, pair_name(*each)) > 0)
      best = std::max(best, figure_of(each));
  }
  notes.add(
      warning, counted(pairs.size(), "GPU pair"),
      fmt::format(
          "The driver offers no peer access for {}, so their copies pass through host memory{}.",
          some_of(pairs), best > 0 ? fmt::format(", at up to {} GB/s", shown(best)) : ""),
      unsupported_fix);
}

void pasted_unsupported(const Patient& patient, Notes& notes) {
  for (const auto& matrix : patient.pasted.matrices) {
    Words pairs;
    Words reasons;
    for (std::size_t from = 0; matrix.of_peer_access && from < matrix.gpus; ++from) {
      for (std::size_t to = from + 1; to < matrix.gpus; ++to) {
        const auto& word = matrix.cells[from][to];
        if (word == "OK" || word == "U") continue;
        pairs.push_back(matrix.devices[from] + "-" + matrix.devices[to]);
        add_once(reasons, word);
      }
    }
    if (!pairs.empty())
      notes.add(warning, some_of(pairs),
                fmt::format("nvidia-smi shows peer access as unsupported ({}), so their copies "
                            "pass through host memory.",
                            join(reasons, ", ")),
                unsupported_fix);
  }
}

constexpr const char* broken_fix =
    "Turn off ACS and IOMMU translation, and test again. Until then, disable peer access "
    "(NCCL_P2P_DISABLE=1, UCX_TLS=^cuda_ipc).";

void broken(const Patient& /*patient*/, const Host& host, Notes& notes) {
  for (const auto* each : host.cases) {
    const bool corrupts = contains(each->reason, "corrupt data");
    if (!is_peer_pair(*each) || setting(*each, "peer_access") != "on" ||
        !(corrupts || each->reason.starts_with("hung")))
      continue;
    notes.add(problem, pair_name(*each),
              fmt::format("The driver claims peer access, but a copy {}.",
                          corrupts ? "delivered wrong data" : "hung"),
              broken_fix);
  }
}

void slow(const Patient& /*patient*/, const Host& host, Notes& notes) {
  const auto without_access = [](const CaseResult& each) {
    if (!each.figures || !is_peer_pair(each) || each.subject.metric != Metric::bandwidth)
      return std::string();
    auto bare = each.subject;
    bare.parameters.erase("peer_access");
    return case_id(bare);
  };
  for (auto both : group(host.cases, without_access)) {
    std::ranges::sort(both, {}, [](auto* each) { return setting(*each, "peer_access"); });
    if (both.size() != 2 || figure_of(both[1]) > 0.5 * figure_of(both[0])) continue;
    notes.add(problem, pair_name(*both[1]),
              fmt::format("With peer access it copies at {} GB/s, and without at {}.",
                          shown(figure_of(both[1])), shown(figure_of(both[0]))),
              broken_fix, figure_of(both[0]) / figure_of(both[1]));
  }
}

void nvlink_down(const Patient& /*patient*/, const Host& host, Notes& notes) {
  unsigned most_up = 0;
  for (const auto& state : host.gpu_states)
    most_up = std::max(most_up, state.value_or(GpuState{}).nvlinks_up.value_or(0));
  for (unsigned gpu = 0; gpu < host.gpu_states.size(); ++gpu) {
    const auto state = host.gpu_states[gpu].value_or(GpuState{});
    // MIG turns the links off.
    if (state.mig == true || !state.nvlinks || !state.nvlinks_up ||
        state.nvlinks_up >= state.nvlinks)
      continue;
    // A card lists its links whether or not a bridge is fitted, and some boards wire only part.
    const bool unlike = *state.nvlinks_up < most_up;
    notes.add(unlike ? (*state.nvlinks_up > 0 ? problem : warning) : note,
              fmt::format("GPU{}", gpu),
              fmt::format("{} of its {} NVLinks are up{}.", *state.nvlinks_up, *state.nvlinks,
                          unlike ? fmt::format(", and another GPU here has {}", most_up) : ""),
              "If a bridge or NVSwitch is fitted for the others, reseat it, check the fabric "
              "manager, and see 'nvidia-smi nvlink -s'.");
  }
}

}  // namespace

std::vector<Rule> peer_rules() {
  return {{"p2p-unsupported", unsupported, pasted_unsupported},
          {"p2p-broken", broken},
          {"p2p-slow", slow},
          {"nvlink-down", nvlink_down}};
}

}  // namespace gpupath::doctor
