#include "topology/ethtool.hpp"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cstring>
#include <vector>

#include "base/files.hpp"

namespace gpupath::topology {
namespace {

bool ask(const std::string& interface, void* request) {
  static const FileDescriptor handle(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq envelope{};
  interface.copy(envelope.ifr_name, IFNAMSIZ - 1);
  envelope.ifr_data = static_cast<char*>(request);
  return ::ioctl(handle.number(), SIOCETHTOOL, &envelope) == 0;
}

}  // namespace

std::map<std::string, std::uint64_t> driver_statistics(const std::string& interface) {
  ethtool_drvinfo driver{};
  driver.cmd = ETHTOOL_GDRVINFO;
  if (!ask(interface, &driver) || driver.n_stats == 0) return {};

  // The kernel writes as many as there are now, whatever room it is told of.
  const std::size_t room = std::size_t{driver.n_stats} * 2 + 1024;
  std::vector<std::uint64_t> name_memory(2 + room * ETH_GSTRING_LEN / sizeof(std::uint64_t));
  std::vector<std::uint64_t> value_memory(1 + room);
  auto* names = reinterpret_cast<ethtool_gstrings*>(name_memory.data());
  auto* values = reinterpret_cast<ethtool_stats*>(value_memory.data());
  names->cmd = ETHTOOL_GSTRINGS;
  names->string_set = ETH_SS_STATS;
  values->cmd = ETHTOOL_GSTATS;
  if (!ask(interface, names) || !ask(interface, values) || names->len != values->n_stats) return {};

  std::map<std::string, std::uint64_t> statistics;
  const auto* name = reinterpret_cast<const char*>(names) + sizeof *names;
  for (std::size_t i = 0; i < names->len; ++i, name += ETH_GSTRING_LEN) {
    statistics[{name, ::strnlen(name, ETH_GSTRING_LEN)}] = value_memory[1 + i];
  }
  return statistics;
}

}  // namespace gpupath::topology
