// Joins what the sections of a paste say into one partial picture of each host.
#pragma once

#include <deque>

#include "readers/readers.hpp"

namespace gpupath::readers {

class HostPictures {
 public:
  /// These are whole, and take nothing from a paste.
  explicit HostPictures(std::vector<Node> whole);

  /// For a section without figures. What contradicts a picture begins another, since it is of
  /// another host or another time.
  void add(const ReadSection& section);
  /// After the last of those.
  void link_ports();

  /// The position of the node that a section's figures were measured on. `host` may be empty.
  std::size_t place(const std::string& file, const std::string& host);
  /// The same for a host that only a tool's own output names. The `first` of them may be the one
  /// that the text shows without a name.
  std::size_t place_named(const std::string& host, bool first);

  /// Each returns the device's position in the node, to which it is added if need be. `ordinal` is
  /// the GPU's number in the tool.
  unsigned find_gpu(std::size_t node, const Gpu& gpu, unsigned ordinal);
  std::optional<unsigned> find_nic(std::size_t node, const Nic& nic);

  std::vector<Node> nodes;

 private:
  struct Source {
    std::string host;
    std::string file;
    bool has_hardware = true;
  };
  std::size_t begin(const std::string& name, Source source);

  std::vector<Source> sources_;
  /// Positions, by Source::host.
  std::map<std::string, std::vector<std::size_t>> by_host_;
  std::map<std::string, std::size_t> uses_of_name_;
  std::optional<std::size_t> bare_;
};

}  // namespace gpupath::readers
