// Turns rounds of flows, which may run on several ranks, into one Timing. All is collective, and
// only rank 0's Timing is meaningful.
#pragma once

#include <span>

#include "engine/sampling/flow_log.hpp"
#include "engine/sampling/team.hpp"
#include "model/records.hpp"

namespace gpupath::engine {

class FlowSampler {
 public:
  FlowSampler(const Team& group, const Sampling& sampling) : group_(group), sampling_(sampling) {}

  /// How long a round should record, and how far apart its marks should be.
  [[nodiscard]] Seconds round_time() const;
  [[nodiscard]] Seconds mark_gap() const;

  /// On rank 0, the timelines of every rank in turn.
  [[nodiscard]] std::vector<Timeline> gather(std::span<const Timeline> own) const;

  enum class Next { again, longer, stop };
  /// Takes a round's gathered timelines. `longer` means that the flows missed each other.
  Next add_round(const std::vector<Timeline>& flows, Seconds elapsed);

  /// `own` describes this rank's flows, in the order of its timelines.
  Timing finish(const std::vector<FlowTiming>& own, Bytes bytes_per_operation, unsigned legs);

 private:
  [[nodiscard]] Seconds slice_time() const;

  const Team& group_;
  Sampling sampling_;
  Timing timing_;
  std::vector<double> operations_;
};

}  // namespace gpupath::engine
