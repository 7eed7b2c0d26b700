// One rank's end of one link: the timed body of every benchmark of messages.
#pragma once

#include <mpi.h>

#include <vector>

#include "engine/messages/buffers.hpp"
#include "model/exchange.hpp"
#include "mpi/communicator.hpp"
#include "mpi/sleeping_wait.hpp"

namespace gpupath::engine {

/// Without acknowledgements.
struct BytesMoved {
  Bytes sent;
  Bytes received;
};

class LinkEnd {
 public:
  /// It takes its buffers from `buffers`, and adds to `moved`.
  LinkEnd(const mpi::Communicator& group, const Case& subject, const Exchange& exchange, Link link,
          MessageBuffers& buffers, BytesMoved& moved);

  /// One whole operation. It allocates, logs and verifies nothing.
  void operate(unsigned messages);

  // For a loop that drives many links.
  [[nodiscard]] std::size_t step_count() const { return steps_.size(); }
  /// Starts a step, and returns how many of `requests` it used. The acknowledgement of the `last`
  /// operation is empty.
  int post(std::size_t step, unsigned messages, bool last, MPI_Request* requests);

 private:
  struct Step {
    MessageStep::Payload payload;
    /// A view for each message.
    std::vector<View> sends = {};
    std::vector<View> receives = {};
  };

  void wait_for(int count);

  int peer_;
  bool sleeps_;
  BytesMoved& moved_;
  std::vector<Step> steps_;
  std::vector<MPI_Request> requests_;
  mpi::SleepingWait sleeping_wait_;
};

}  // namespace gpupath::engine
