// Messages to and from the other rank of a pair. Benchmarks see MPI only through this, which
// keeps MPI out of the program that users type.
#pragma once

#include <span>

#include "core/memory.hpp"

namespace gpupath {

class Channel {
 public:
  Channel() = default;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  virtual void send(View data) = 0;
  virtual void receive(View data) = 0;

  /// These return at once; `wait_all` completes them. They take a whole window, since a call for
  /// each message shows in the rate of small ones.
  virtual void post_sends(std::span<const View> messages) = 0;
  virtual void post_receives(std::span<const View> messages) = 0;
  virtual void wait_all() = 0;
};

}  // namespace gpupath
