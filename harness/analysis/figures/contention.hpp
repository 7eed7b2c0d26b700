// What GPUs lose by working at once, and which of them share a bottleneck.
#pragma once

#include "analysis/figures/summary.hpp"

namespace gpupath::analysis {

/// Whether it measured the bandwidth of a set of GPUs, each working on its own.
bool is_gpu_set(const CaseResult& result);

/// What the cases of one experiment on a host share, whatever their GPUs.
std::string experiment_of(const Case& subject);

void add_alone_figures(std::vector<CaseResult>& cases);

/// Its rate alone over its rate with the others, for each GPU; empty if `alone` is.
std::vector<double> slowdowns(const CaseResult& result);

/// Jain's index: 1 when all figures are equal, and 1/N when one has everything.
double fairness(const std::vector<double>& figures);

/// Two GPUs share a bottleneck if together they reach less than this part of their sum alone.
constexpr double sharing_threshold = 0.85;

using GpuGroups = std::vector<std::vector<unsigned>>;

struct Sharing {
  /// One of the experiment's cases.
  const CaseResult* example = nullptr;
  /// Connected by pairs that share. A GPU that shares with none is a group of its own.
  GpuGroups measured = {};
  /// Whether every pair inside each of those groups shares.
  bool consistent = true;
  /// Those behind one PCIe switch uplink; nothing if the PCI tree is unknown.
  std::optional<GpuGroups> by_topology = {};
};

/// For each experiment that measured its GPUs alone and in every pair.
std::vector<Sharing> sharing_groups(const Summary& summary);

}  // namespace gpupath::analysis
