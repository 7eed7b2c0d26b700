// What the verdict's own rules found. Pointers lead into the verdict and its summary.
#pragma once

#include <variant>

#include "analysis/blame/blame.hpp"

namespace gpupath::evidence {

using analysis::Blame;
using analysis::CaseResult;
using analysis::Criterion;

// A table of small records, which reads best with one on each line.
// clang-format off

/// The trial that decided, and what it is bad by.
struct BadTrial {
  const Blame* blame;
  std::uint32_t index;
  Criterion criterion;

  [[nodiscard]] const analysis::Test& test() const { return blame->test; }
  [[nodiscard]] const analysis::Trial& trial() const { return blame->test.trials[index]; }
};

/// Which of a host's parts its slow tests between hosts point at.
enum class Culprit {
  all_rails,
  port,
  /// Its GPU was slow there, and host memory too.
  port_with_any_memory,
  port_or_gpu,
  /// Host memory was normal on that port. The last two also ran the GPU over another NIC.
  gpu,
  gpu_over_any_nic,
  gpu_to_this_nic,
};

constexpr bool is_of_gpu(Culprit culprit) {
  return culprit == Culprit::gpu || culprit == Culprit::gpu_over_any_nic ||
         culprit == Culprit::gpu_to_this_nic;
}

/// A part, a leaf's uplinks or a group, with the trial that stands for it.
struct BadPart {
  BadTrial middle;
  const analysis::Suspect* suspect;
  /// As a sender, and as a receiver.
  std::array<bool, 2> roles = {true, true};
  Culprit culprit = Culprit::port;
  /// Whether it is slow in every test that it took part in.
  bool everywhere = false;
};
struct FailedCase { BadTrial failed; bool is_proven; };
/// All hosts of a leaf, with one of them as the example.
struct SlowLeaf { BadPart example; };
struct BehindSlowLeaf { std::string leaf; };
struct BadLinks { BadTrial worst; std::size_t pairs; };
/// Bad pairs that do not show which end is at fault.
struct BadPairs { BadTrial worst; std::size_t pairs; };
/// Slow trials that other work can explain.
struct OtherWork { BadTrial worst; std::size_t trials; };
struct NotShownToWork { const Blame* blame; };
struct FastPair { BadTrial fastest; };
struct SlowedDown { const Blame* blame; const analysis::Slowdown* slowdown; };
using OfTrials = std::variant<BadPart, FailedCase, SlowLeaf, BehindSlowLeaf, BadLinks, BadPairs,
                              OtherWork, NotShownToWork, FastPair, SlowedDown, BadTrial>;

enum class DeviceKind { gpu, nic };
/// `expected` is absent where only a width was.
struct DeviceCount {
  const Node* node;
  DeviceKind kind;
  std::size_t working;
  std::optional<unsigned> expected;
};
/// The expected number is that of all RDMA ports that are up, and not that of the compute fabric's.
struct CountsOtherPorts { std::size_t compute, all; };
struct PortRate { std::string device; std::optional<unsigned> gigabits; unsigned expected; };
struct HiddenGpus { std::size_t seen; unsigned expected; };
struct DeviceWidth {
  DeviceKind kind;
  std::string device;
  std::optional<unsigned> width;
  unsigned expected;
};
/// A device that is not as the baseline's. `own` is absent where it cannot be read.
struct UnlikeBaseline {
  enum class In { generation, nvlinks, model, memory, mig };
  DeviceKind kind; In in; std::string device; std::optional<std::string> own; std::string expected;
};
struct OtherVersion { Software of; std::optional<std::string> own; Words expected; };
/// It keeps nothing of earlier runs but their figures.
struct SlowerThanBefore {
  std::string series; Metric metric; Bytes size;
  double before, now;
  /// The time of the first slow run, and how many there are; or when it began to sink.
  std::string since; std::size_t runs; bool is_gradual;
  /// What else changed then: "kernel, from 6.1 to 6.8".
  Words changes = {};
  /// If most like parts fell together: how many there are. `series` is then one of them.
  std::size_t like_parts = 0;
};
/// Something of which more is better.
enum class Quantity { gpus, nics, memory_gib, lanes, gigabits };
struct LessThanOthers {
  const Node* node;
  Quantity quantity;
  std::string device;
  unsigned own, others;
  bool of_most;
};
struct NoGpuDriver { const Node* node; bool was_needed; };
struct UnusableGpu { const Gpu* gpu; };
struct LinkErrorCounts { Counts counts; std::uint64_t pcie_replays; };
struct OnceCorrupt { const Case* subject; };
/// `agreeing` is how many like GPUs have one other checksum.
struct OddChecksum { const CaseResult* result; std::size_t agreeing; };
/// `why` is in the words of the probe, or of the run that gave up on it.
struct Silent { std::string why; bool to_probe; };
struct ManySilent { Silent first; std::size_t of_hosts; };
struct StuckGpu { const CaseResult* left_out; };
struct MissingCases { const CaseResult* first; std::size_t count; };
struct NoCaseThere {};
struct NoSuchCase { std::string origin; };
struct Incomplete {};
struct UnreadExpectations {};
/// A host is healthy only if, in each of these that it was tested in, some figure was judged.
enum class Area { network, gpu, host };
struct NothingToCompare { Area area; };
/// What pasted text must also show to judge a figure.
enum class Lack {
  gpu_matrix, gpu_link, nvlinks, nccl_log, tcp_port, rdma_port, link_and_path, nic_link, path,
  like_host, like_pair, large_size, gpu_identity, like_gpu, nccl_rates,
};
struct UnjudgedImport { const CaseResult* best; std::size_t curves; Lack lack; };
using OfRun = std::variant<DeviceCount, HiddenGpus, CountsOtherPorts, PortRate, DeviceWidth, UnlikeBaseline, OtherVersion, SlowerThanBefore,
    LessThanOthers, NoGpuDriver, UnusableGpu,
                           LinkErrorCounts, OnceCorrupt, OddChecksum, Silent, ManySilent, StuckGpu, MissingCases,
                           NoCaseThere, NoSuchCase, Incomplete, UnreadExpectations, NothingToCompare, UnjudgedImport>;

// clang-format on

}  // namespace gpupath::evidence
