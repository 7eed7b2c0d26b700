#include "store/older_fields.hpp"

#include <algorithm>
#include <set>

namespace gpupath::store {
namespace {

Cause cause_in(const Measurement& measurement) {
  using enum Cause;
  constexpr auto phrases = std::to_array<std::pair<std::string_view, Cause>>(
      {{"the ranks did not start", not_started},
       {"survived SIGKILL", gpu_left_out},
       {" is left out: ", host_left_out},
       {"left out: the same test", curve_left_out},
       {"corrupt data", corrupt_data},
       {"validation failed", corrupt_data},
       {"asked for ", wrong_path},
       {"hung: ", hung},
       {"no usable GPU", no_gpu},
       {" is not available: ", no_gpu},
       {"no peer access", no_peer_access},
       {"this needs two GPUs", does_not_apply},
       {"not CUDA-aware", no_gpu_support},
       {"UCX cannot take GPU memory", no_gpu_support},
       {"RDMA NIC", no_rdma},
       {"GPUDirect RDMA", no_rdma}});
  for (const auto& [phrase, cause] : phrases) {
    if (contains(measurement.reason.text, phrase)) return cause;
  }
  return measurement.lost_in ? crashed : other;
}

std::string host_in(const Measurement& measurement) {
  const auto& text = measurement.reason.text;
  for (const auto& host : hosts_of(measurement.subject)) {
    if (text.starts_with(host + " ") || text.starts_with(host + ":") ||
        (text + ":").starts_with("no usable GPU on " + host + ":"))
      return host;
  }
  return {};
}

}  // namespace

void complete_older_fields(Measurement& measurement) {
  for (auto& path : measurement.paths)
    path.refuted = path.refuted || path.evidence.starts_with("UCX reports");
  if (auto* const messages = measurement.subject.messages();
      messages != nullptr && std::exchange(messages->older_retest, false))
    measurement.subject.retest = Retest::alone;
  auto& reason = measurement.reason;
  if (!reason.empty() && reason.cause == Cause::unknown)
    reason = {reason.text, cause_in(measurement), host_in(measurement)};
}

void complete_older_fields(RunInfo& info) {
  if (info.hosts.size() == info.cluster.nodes.size() + info.unanswered.size()) return;
  std::set<std::string> known;
  for (const auto& node : info.cluster.nodes) {
    known.insert(node.name);
    known.insert(node.aliases.begin(), node.aliases.end());
  }
  for (const auto& host : info.hosts) {
    if (known.contains(host)) continue;
    const auto line = std::ranges::find_if(info.preflight, [&](const std::string& each) {
      return each.starts_with("cannot ") && contains(each, " " + host + ": ");
    });
    info.unanswered.try_emplace(host, line != info.preflight.end() ? *line : "");
  }
}

}  // namespace gpupath::store
