// This rank's ends of the links of a concurrent case, all driven from one loop. Each link runs
// osu_bw's windows at its own pace.
#pragma once

#include "core/records.hpp"
#include "engine/case_resources.hpp"
#include "engine/flow_log.hpp"
#include "mpi/communicator.hpp"
#include "mpi/dozer.hpp"

namespace gpupath::engine {

class LinkTraffic {
 public:
  LinkTraffic(const mpi::Communicator& group, const Case& subject, const Stream& stream,
              CaseResources& resources, Seconds mark_gap);

  /// Collective: one window on every link.
  void run_once(unsigned messages);

  /// Collective: every link runs until all of them have had `time` and a few windows, so that the
  /// slowest has company throughout. Returns a timeline for each of `incoming`, from a zero that
  /// all hosts share.
  std::vector<Timeline> run_for(unsigned messages, Seconds time);

  /// The links that end here.
  [[nodiscard]] std::vector<FlowTiming> incoming() const;

  /// So far.
  Bytes sent;
  Bytes received;

 private:
  struct End {
    Link link;
    bool sends;
    std::vector<View> buffers;
    /// Only a receiver knows when a window has arrived.
    std::optional<FlowLog> log = {};
    /// The acknowledgement: whether another window is wanted.
    char more = 0;
    unsigned pending = 0;
    unsigned windows = 0;
  };

  void start_window(std::size_t index);
  void finish_window(std::size_t index);
  /// Until every link has stopped. `poll` is called between tests.
  void drive(unsigned messages, const std::function<void()>& poll);

  const mpi::Communicator& group_;
  const Case& subject_;
  bool sleeps_;
  mpi::Dozer dozer_;
  std::vector<End> ends_;
  /// For each end: a window, then the acknowledgement.
  std::vector<MPI_Request> requests_;
  unsigned messages_ = 1;
  std::size_t running_ = 0;
  bool recording_ = false;
  bool stopping_ = false;
};

}  // namespace gpupath::engine
