#include "analysis/figures/gpu_states.hpp"

#include <fmt/format.h>

#include "report/sections/sections.hpp"

namespace gpupath::report {
namespace {

constexpr const char* unknown = "unknown";

std::string count(std::optional<unsigned> value) {
  return value ? std::to_string(*value) : unknown;
}

std::string on_or_off(std::optional<bool> value) {
  return !value ? unknown : *value ? "on" : "off";
}

std::string link(std::optional<unsigned> generation, std::optional<unsigned> width) {
  return generation && width ? fmt::format("Gen{} x{}", *generation, *width) : unknown;
}

std::string nvlinks(const GpuState& state) {
  if (!state.nvlinks || !state.nvlinks_up) return unknown;
  return state.nvlinks == 0U ? "none"
                             : fmt::format("{} of {} up", *state.nvlinks_up, *state.nvlinks);
}

}  // namespace

void add_gpu_states(Document& out, const analysis::Summary& summary) {
  const auto states = analysis::gpu_states(summary.cases);
  if (states.empty()) return;
  TextTable table;
  table.set_details({"memory MHz", "MPS", "MIG", "SM MHz", "at best"});
  for (const auto& [gpu, state] : states) {
    const auto& reasons = state->throttle_reasons;
    table.add_row({{"host", gpu.first},
                   {"GPU", std::to_string(gpu.second)},
                   {"PCIe", link(state->pcie_generation, state->pcie_width)},
                   {"at best", link(state->pcie_max_generation, state->pcie_max_width)},
                   {"replays", count(state->pcie_replays)},
                   {"SM MHz", count(state->sm_clock_mhz)},
                   {"memory MHz", count(state->memory_clock_mhz)},
                   {"throttled", !reasons           ? unknown
                                 : reasons->empty() ? "no"
                                                    : join(*reasons, ",")},
                   {"NVLink", nvlinks(*state)},
                   {"MPS", on_or_off(state->mps)},
                   {"MIG", on_or_off(state->mig)},
                   {"other processes", count(state->other_processes)}});
  }
  Results all;
  for (const auto& each : summary.cases) all.push_back(&each);
  add_title(out, "GPUs under load", all);
  out.add(std::move(table));
}

}  // namespace gpupath::report
