#include "engine/meter.hpp"

#include <sys/resource.h>

#include "transport/settings.hpp"

namespace gpupath::engine {
namespace {

CpuUse cpu_so_far(Bytes sent, Bytes received) {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  const auto seconds = [](timeval time) {
    return Seconds(std::chrono::seconds{time.tv_sec} + std::chrono::microseconds{time.tv_usec});
  };
  return {seconds(usage.ru_utime), seconds(usage.ru_stime), sent, received};
}

}  // namespace

Meter::Meter(const Case& subject)
    : may_use_network_(!transport::is_intra_node_only(subject.pair->transport.path)) {
  const char* const named = std::getenv("UCX_NET_DEVICES");
  const std::string list = named != nullptr ? named : "all";
  if (list != "all" && !list.starts_with('^')) devices_ = split(list, ',');
}

topology::Readings Meter::read() const {
  return may_use_network_ ? topology::read_counters("/", devices_) : topology::Readings{};
}

void Meter::start(Bytes sent, Bytes received) {
  counters_ = read();
  start_ = cpu_so_far(sent, received);
}

void Meter::stop(Bytes sent, Bytes received, Placement& placement) const {
  const auto end =
      cpu_so_far({sent.count - start_.sent.count}, {received.count - start_.received.count});
  placement.cpu_use = {end.user - start_.user, end.system - start_.system, end.sent, end.received};
  placement.counters = topology::counted_between(counters_, read());
}

}  // namespace gpupath::engine
