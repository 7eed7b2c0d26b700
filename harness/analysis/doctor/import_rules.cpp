// Other tools' figures, whose route is known only in part.
#include "analysis/doctor/rule.hpp"
#include "analysis/figures/contention.hpp"

namespace gpupath::doctor {
namespace {

using enum Severity;

/// The best point of each imported curve that is large enough to fill a link.
Results imported_peaks(const RuleInput& input) {
  const auto curve_of = [](const CaseResult& each) {
    const auto& subject = each.subject;
    const bool is_large =
        subject.size.count >=
        (subject.messages() && subject.origin.value_or(Origin{}).tool != Tool::nccl_tests
             ? 64U << 10U
             : 16'000'000);
    return is_imported(subject) && subject.metric == Metric::bandwidth && is_large
               ? series_id(subject)
               : "";
  };
  Results peaks;
  for (const auto& curve : group(input.measured, curve_of))
    peaks.push_back(std::ranges::max(curve, {}, figure_of));
  return peaks;
}

const Node& node_of(const RuleInput& input, const Case& subject) {
  const auto& cluster = input.summary.info.cluster;
  return cluster.nodes[cluster.ranks.at(subject.participants.front().rank).node];
}

bool is_over_tcp(const CaseResult& result) {
  return result.path() != nullptr && result.path()->carrier == Path::tcp;
}

std::string test_name(const CaseResult* result) {
  return name_of_import(result->subject);
}

/// What a figure is held against, in GB/s.
struct Yardstick {
  double rate = 0;
  /// The share of it that healthy hardware reaches, and under which a figure is far too low.
  double normal = 0;
  double low = 0;
  std::string name = {};
  const char* next = "";
};

/// Where the text shows the ports, but not that the figure crossed one.
Yardstick ports_of(const Node& node, const CaseResult& result) {
  std::set<double> rates;
  for (const auto& nic : node.nics) {
    if (nic.line_rate && !nic.management) rates.insert(nic.line_rate->gb_per_second());
  }
  for (const auto& port : node.ports) {
    if (port.line_rate && (node.nics.empty() || is_over_tcp(result)))
      rates.insert(port.line_rate->gb_per_second());
  }
  if (rates.size() != 1) return {};
  const double rate = *rates.begin() * (result.subject.messages()->two_way ? 2 : 1);
  // One TCP stream is bound by a core.
  return {rate, 0.85, is_over_tcp(result) ? 0 : 0.65,
          fmt::format("the {:g} Gb/s of a port", *rates.begin() * 8),
          "Find the path that it took, and read the PCIe link of the NIC: sudo lspci -vv -d 15b3:"};
}

/// A name can only show that a figure is all that the model offers, since the board may offer less.
Yardstick model_of(const Node& node, const Case& subject) {
  struct Model {
    std::string_view name;
    unsigned pcie;
    double nvlink = 0;
  };
  constexpr auto models = std::to_array<Model>({{"V100-SXM", 3, 150},
                                                {"A100-SXM", 4, 300},
                                                {"A800-SXM", 4, 200},
                                                {"H100 80GB HBM3", 5, 450},
                                                {"H100-SXM", 5, 450},
                                                {"H200 NVL", 5},
                                                {"NVIDIA H200", 5, 450},
                                                {"NVIDIA B200", 5, 900},
                                                {" H100", 5},
                                                {" H800", 5},
                                                {"RTX 5090", 5},
                                                {" A100", 4},
                                                {" A800", 4},
                                                {" A30", 4},
                                                {" A40", 4},
                                                {" L4", 4},
                                                {"RTX A5000", 4},
                                                {"RTX A6000", 4},
                                                {"RTX A4000", 4},
                                                {"RTX 3090", 4},
                                                {"RTX 4090", 4},
                                                {" V100", 3},
                                                {" T4", 3}});
  const auto gpu = subject.participants.front().gpu;
  const auto name = gpu && *gpu < node.gpus.size() ? node.gpus[*gpu].name : "";
  const auto* const model =
      std::ranges::find_if(models, [&](const Model& each) { return contains(name, each.name); });
  if (model == models.end() && (subject.collective() || !name.empty())) return {};
  if (subject.collective()) {
    // With fewer than all GPUs, a board without switches uses only some links.
    const bool is_whole = subject.collective()->ranks >= 8 && subject.size.count >= 128U << 20U;
    return {model->nvlink, 0.6, is_whole ? 0.3 : 0,
            fmt::format("the {:g} GB/s of NVLink on this model ({})", model->nvlink, name),
            "See whether NVLink is up and in use: nvidia-smi nvlink -s; nvidia-smi topo -m"};
  }
  const PcieLink link{model != models.end() ? model->pcie : 5, 16};
  const auto rates = analysis::pcie_rates(link.rate(), link.rate(), std::nullopt);
  return {rates.high / 1e9, rates.normal / rates.high, 0,
          fmt::format("the {} GB/s of a {} link{}", rounded(rates.high / 1e9), name_of(link),
                      name.empty() ? "" : ", the best of this model (" + name + ")")};
}

Yardstick yardstick_of(const RuleInput& input, const CaseResult& result) {
  const auto& subject = result.subject;
  const auto& node = node_of(input, subject);
  const bool is_plain_copy = analysis::is_gpu_set(result) &&
                             analysis::host_memory_of(subject) == MemoryKind::pinned &&
                             subject.origin->against.empty();
  if (const auto& ceiling = result.ceiling) {
    const bool is_open =
        ceiling->verdict.value_or(analysis::Rating::unknown) == analysis::Rating::unknown &&
        !is_over_tcp(result) && (!subject.local() || is_plain_copy) &&
        (!subject.collective() || ceiling->verdict) &&
        (!subject.messages() || !subject.messages()->two_way);
    if (!is_open) return {};
    return {ceiling->rates.high / 1e9, ceiling->rates.normal / ceiling->rates.high,
            0.65 * ceiling->rates.low / ceiling->rates.high,
            fmt::format("the {} GB/s that {} allows", analysis::describe_range(ceiling->rates),
                        describe(ceiling->hop)),
            subject.collective()
                ? "Find the path that it took: run it with NCCL_DEBUG=INFO"
                : "Read the links that the text does not show, on both hosts: sudo lspci -vvv"};
  }
  if (subject.messages()) return ports_of(node, result);
  return is_plain_copy || (subject.collective() && !is_between_hosts(subject))
             ? model_of(node, subject)
             : Yardstick{};
}

void against_links(const RuleInput& input, RuleOutput& out) {
  std::map<std::pair<bool, std::string>, std::pair<Results, Yardstick>> alike;
  for (const auto* each : imported_peaks(input)) {
    const auto yardstick = yardstick_of(input, *each);
    const double share = figure_of(each) / yardstick.rate;
    const bool is_normal =
        share >= yardstick.normal && share <= (each->subject.collective() ? 2 : 1.03);
    if (!is_normal && !(share < yardstick.low)) continue;
    if (is_normal) out.judged.insert(series_id(each->subject));
    alike.try_emplace({is_normal, yardstick.name}, Results{}, yardstick)
        .first->second.first.push_back(each);
  }
  for (const auto& [key, found] : alike) {
    const auto& [results, yardstick] = found;
    const auto* const worst = std::ranges::min(results, {}, figure_of);
    out.add(key.first ? note : warning, and_more(test_name(worst), results.size()),
            fmt::format("{} GB/s is {:.0f}% of {}{}.", rounded(figure_of(worst)),
                        100 * figure_of(worst) / yardstick.rate, yardstick.name,
                        key.first ? ", which is normal" : ""),
            key.first ? "Nothing." : yardstick.next,
            key.first ? std::nullopt : std::optional(yardstick.rate / figure_of(worst)));
  }
}

/// Different tests between hosts, each against the fastest test of messages.
void side_by_side(const RuleInput& input, RuleOutput& out) {
  auto peaks = imported_peaks(input);
  std::erase_if(peaks, [](auto* each) {
    return !is_between_hosts(each->subject) ||
           (each->subject.messages() && each->subject.messages()->two_way);
  });
  Results tests;
  for (const auto& like : group(peaks, [](const CaseResult& each) { return test_name(&each); }))
    tests.push_back(std::ranges::max(like, {}, figure_of));
  const auto base = std::ranges::max_element(
      tests, {}, [](auto* each) { return each->subject.messages() ? figure_of(each) : 0; });
  if (tests.size() < 2 || !(*base)->subject.messages()) return;
  for (const auto* each : tests) {
    const double share = figure_of(each) / figure_of(*base);
    // A collective may use more NICs, or stay within a host.
    if (each == *base || share > 1.1) continue;
    if (each->subject.collective() && share >= 0.85) out.judged.insert(series_id(each->subject));
    const bool by_nccl = uses_nccl(each->subject) || each->subject.benchmark.starts_with("nccl");
    const bool is_slow = share < 0.4 && !is_over_tcp(*each) && each->subject.collective() &&
                         analysis::is_large_collective(each->subject, figure_of(*base) * 1e9);
    out.add(
        is_slow ? warning : note, test_name(each),
        fmt::format("It reaches {} GB/s, {:.0f}% of the {} of {}.", rounded(figure_of(each)),
                    100 * share, rounded(figure_of(*base)), test_name(*base)),
        share >= 0.85 ? "Nothing: the two agree."
        : is_over_tcp(*each)
            ? "Nothing: one TCP stream is bound by a core, and is usually well under RDMA."
        : by_nccl
            ? "If both ran between the same hosts, find NCCL's path: run it with NCCL_DEBUG=INFO."
            : "If both ran between the same hosts, find the path of the slower one.");
  }
}

void cpu_costs(const RuleInput& input, RuleOutput& out) {
  Words costs;
  for (const auto* each : input.measured) {
    if (is_imported(each->subject) && each->sender_cost && each->receiver_cost)
      add_once(costs, fmt::format("{} {} and {}", each->subject.origin->verb,
                                  rounded(each->sender_cost->system.count() * 1e3),
                                  rounded(each->receiver_cost->system.count() * 1e3)));
  }
  if (!costs.empty())
    out.add(note, "qperf",
            "CPU ms for each GB, to send and to receive: " + some_of(costs) +
                ". qperf waits on events; perftest and MPI poll, which takes a whole core on any "
                "transport.",
            "Judge a transport's CPU cost by these figures. 'gpupath run rdma-vs-tcp' measures "
            "both ways of waiting.");
}

void unequal_ports(const RuleInput& input, RuleOutput& out) {
  std::map<double, std::string> hosts_by_rate;
  for (const auto& host : input.hosts) {
    double rate = 0;
    for (const auto& nic : host.node.nics)
      rate += nic.layer == LinkLayer::ethernet && nic.line_rate ? nic.line_rate->gb_per_second() * 8
                                                                : 0;
    if (rate > 0 && is_partial(host.node)) hosts_by_rate[rate] = host.node.name;
  }
  if (hosts_by_rate.empty() || hosts_by_rate.rbegin()->first < 4 * hosts_by_rate.begin()->first)
    return;
  const auto& [slow, receiver] = *hosts_by_rate.begin();
  const auto& [fast, sender] = *hosts_by_rate.rbegin();
  out.add(note, receiver,
          fmt::format("Its RoCE ports carry {:g} Gb/s, and those of {} {:g}. Several fast rails "
                      "can overrun a slow port (incast), which one flow does not show.",
                      slow, sender, fast),
          fmt::format("To confirm or clear that, run: {}",
                      shell_command(
                          Words{"gpupath", "run", "incast", "--hosts", receiver + "," + sender})));
}

}  // namespace

std::vector<Rule> import_rules() {
  return {{"against-links", nullptr, against_links},
          {"cpu-cost", nullptr, cpu_costs},
          {"unequal-ports", nullptr, unequal_ports},
          {"side-by-side", nullptr, side_by_side}};
}

}  // namespace gpupath::doctor
