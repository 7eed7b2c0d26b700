#include "readers/host_pictures.hpp"

#include <filesystem>

namespace gpupath::readers {
namespace {

template <typename Value>
void fill(std::optional<Value>& known, const std::optional<Value>& more) {
  if (!known) known = more;
}

void fill(std::string& known, const std::string& more) {
  if (known.empty()) known = more;
}

void fill(Nic& known, const Nic& more) {
  if (known.state == PortState::unknown) known.state = more.state;
  if (known.layer == LinkLayer::unknown) known.layer = more.layer;
  if (known.pci.bus_id.empty() || !more.pci.bridges.empty()) known.pci = more.pci;
  known.lacks_subnet_manager = known.lacks_subnet_manager || more.lacks_subnet_manager;
  fill(known.line_rate, more.line_rate);
  fill(known.mtu, more.mtu);
  fill(known.lanes, more.lanes);
  fill(known.model, more.model);
  fill(known.interface, more.interface);
}

/// Of two readings the worse counts, since a paste does not say which is the later.
void fill(GpuHealth& known, const GpuHealth& more) {
  const auto keep_greater = [&](auto... members) {
    ((known.*members = std::max(known.*members, more.*members)), ...);
  };
  keep_greater(&GpuHealth::lost, &GpuHealth::uncorrectable_errors, &GpuHealth::lifetime_errors,
               &GpuHealth::remap_failed, &GpuHealth::remap_pending, &GpuHealth::remapped_rows,
               &GpuHealth::recovery, &GpuHealth::temperature, &GpuHealth::slowdown_temperature,
               &GpuHealth::nvlinks);
  const auto keep_less = [&](auto... members) {
    ((known.*members = std::min((known.*members ? known : more).*members,
                                (more.*members ? more : known).*members)),
     ...);
  };
  keep_less(&GpuHealth::nvlinks_up, &GpuHealth::fabric_ready);
  for (const auto& each : more.fabric_faults) add_once(known.fabric_faults, each);
  fill(known.throttle_reasons, more.throttle_reasons);
  for (const auto& each : more.throttle_reasons.value_or(Words{}))
    add_once(*known.throttle_reasons, each);
}

/// lspci knows a NIC only by its bus id.
bool has_only_bus_id(const Nic& nic) {
  return nic.name == nic.pci.bus_id;
}

bool is_same_port(const Nic& first, const Nic& second) {
  return first.name == second.name && first.port == second.port;
}

template <typename Value>
bool differ(const std::optional<Value>& first, const std::optional<Value>& second) {
  return first && second && *first != *second;
}

bool contradicts(const Node& known, const Node& more) {
  const auto rate = [](const auto& port) {
    return port.line_rate ? std::optional(port.line_rate->bytes_per_second) : std::nullopt;
  };
  const auto any_pair = [](const auto& first, const auto& second, auto test) {
    return std::ranges::any_of(first, [&](auto& one) {
      return std::ranges::any_of(second, [&](auto& other) { return test(one, other); });
    });
  };

  return differ(known.peer_memory, more.peer_memory) ||
         differ(known.health.iommu_translates, more.health.iommu_translates) ||
         any_pair(known.pci, more.pci,
                  [&](auto& one, auto& other) {
                    return one.bus_id == other.bus_id && one.is_from_nccl == other.is_from_nccl &&
                           differ(one.trained, other.trained);
                  }) ||
         any_pair(known.ports, more.ports,
                  [&](auto& one, auto& other) {
                    return one.name == other.name && differ(rate(one), rate(other));
                  }) ||
         any_pair(known.nics, more.nics, [&](const Nic& one, const Nic& other) {
           const bool states_known =
               one.state != PortState::unknown && other.state != PortState::unknown;
           return is_same_port(one, other) &&
                  ((states_known && one.state != other.state) || differ(rate(one), rate(other)) ||
                   differ(one.mtu, other.mtu));
         });
}

/// Whether they may be one model. Tools differ in their words, but share the one with its number.
bool may_be_one_model(const std::string& name, std::string known) {
  constexpr std::string_view digits = "0123456789";
  const auto words_of = [](std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
    return Line(0, text).words;
  };
  const auto own = words_of(name);
  const auto model = std::ranges::find_if(
      own, [&](auto& word) { return word.find_first_of(digits) != std::string::npos; });
  // lspci has only a number for a model that is newer than its list.
  if (model == own.end() || known.empty() || contains(known, "Device ")) return true;
  return is_one_of(*model, words_of(std::move(known)));
}

/// Whether its GPUs' numbers are their positions, so that none is missing before the last.
bool is_whole_list(const Node& node) {
  return std::ranges::all_of(node.gpus, [&](const Gpu& gpu) {
    return gpu.label == fmt::format("GPU{}", &gpu - node.gpus.data());
  });
}

/// By its bus id, else by its number. A whole list without bus ids also fits as many GPUs that have
/// only those, since nvidia-smi counts in their order. A fragment of 'nvidia-smi -q' fits none.
std::size_t merge_gpu(Node& known, const Node& more, std::size_t position, bool in_order) {
  const auto& gpu = more.gpus[position];
  auto found = std::ranges::find_if(known.gpus, [&](const Gpu& each) {
    if (!each.pci.bus_id.empty() && !gpu.pci.bus_id.empty())
      return each.pci.bus_id == gpu.pci.bus_id;
    return each.label == gpu.label && gpu.label.starts_with("GPU") &&
           may_be_one_model(gpu.name, each.name);
  });
  if (found == known.gpus.end() && in_order)
    found = known.gpus.begin() + static_cast<std::ptrdiff_t>(position);
  if (found == known.gpus.end()) found = known.gpus.own().insert(found, gpu);
  fill(found->label, gpu.label);
  if (found->pci.bridges.empty() && !gpu.pci.bus_id.empty()) found->pci = gpu.pci;
  fill(found->name, gpu.name);
  fill(found->nvlinks, gpu.nvlinks);
  return static_cast<std::size_t>(found - known.gpus.begin());
}

void merge(Node& known, const Node& more) {
  const auto fits = [](const Node& list, const Node& located) {
    return is_whole_list(list) &&
           std::ranges::all_of(list.gpus, [](auto& each) { return each.pci.bus_id.empty(); }) &&
           std::ranges::all_of(located.gpus, [](auto& each) { return each.label.empty(); });
  };
  const bool as_long =
      known.gpus.size() == more.gpus.size() && (fits(known, more) || fits(more, known)) &&
      std::ranges::equal(known.gpus, more.gpus, may_be_one_model, &Gpu::name, &Gpu::name);
  for (std::size_t i = 0; i < more.gpus.size(); ++i) {
    const auto position = merge_gpu(known, more, i, as_long);
    if (more.health.gpus.empty()) continue;
    known.health.gpus.resize(known.gpus.size());
    fill(known.health.gpus[position], more.health.of_gpu(i));
  }
  for (const auto& nic : more.nics) {
    const auto found =
        std::ranges::find_if(known.nics, [&](const Nic& each) { return is_same_port(each, nic); });
    found != known.nics.end() ? fill(*found, nic) : known.nics.push_back(nic);
  }
  for (const auto& function : more.pci) {
    const auto found = std::ranges::find(known.pci, function.bus_id, &PciFunction::bus_id);
    if (found == known.pci.end()) {
      known.pci.push_back(function);
    } else if (!found->trained || function.max_payload || found->is_from_nccl) {
      *found = function;
    }
  }
  for (const auto& port : more.ports) {
    if (std::ranges::count(known.ports, port.name, &Interface::name) == 0)
      known.ports.push_back(port);
  }
  known.virtual_machine = known.virtual_machine || more.virtual_machine;
  fill(known.peer_memory, more.peer_memory);
  fill(known.memlock, more.memlock);
  fill(known.health.iommu_translates, more.health.iommu_translates);
  if (!more.health.events) return;
  if (!known.health.events) known.health.events.emplace();
  append(*known.health.events, *more.health.events);
}

/// The bus id in a name such as "enp59s0f1np1".
std::string bus_id_in(const std::string& interface) {
  const auto bus = interface.starts_with("enp") ? count_after(interface, "enp") : std::nullopt;
  const auto slot = count_after(interface, "s");
  return bus && slot ? fmt::format("0000:{:02x}:{:02x}.{}", *bus, *slot,
                                   count_after(interface, "f").value_or(0))
                     : "";
}

bool is_one_card(std::span<const Nic> nics) {
  return !nics.empty() && std::ranges::all_of(nics, [&](const Nic& nic) {
    return card_of(nic.pci) == card_of(nics.front().pci);
  });
}

/// Gives lspci's NICs their names where a bus id shows them, or where there is only one card.
void join_names(Node& node) {
  std::vector<Nic> cards;
  std::ranges::copy_if(node.nics, std::back_inserter(cards), has_only_bus_id);
  std::erase_if(node.nics.own(), has_only_bus_id);
  const bool must_be = is_one_card(cards) && node.nics.size() == cards.size();
  for (std::size_t i = 0; i < node.nics.size(); ++i) {
    auto& nic = node.nics[i];
    fill(nic.pci.bus_id, must_be ? cards[i].pci.bus_id : bus_id_in(nic.interface));
  }
  for (const auto& card : cards) {
    const auto named = std::ranges::find(node.nics, card.pci.bus_id,
                                         [](const Nic& nic) { return nic.pci.bus_id; });
    (named != node.nics.end() ? *named : node.nics.own().emplace_back(card)).pci = card.pci;
  }
}

/// Which GPU of a picture a tool means by that model and number; nothing if the text does not show.
std::optional<std::size_t> identify_gpu(const std::vector<Gpu>& gpus, const Gpu& gpu,
                                        std::size_t ordinal) {
  const auto label = gpu.label.empty() ? fmt::format("GPU{}", ordinal) : gpu.label;
  std::vector<std::size_t> like;
  std::size_t listed = 0;
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    if (gpus[i].name.empty() && gpus[i].pci.bus_id.empty() && gpus[i].label.empty()) continue;
    ++listed;
    if (may_be_one_model(gpu.name, gpus[i].name) &&
        (gpu.pci.bus_id.empty() || gpus[i].pci.bus_id.empty()))
      like.push_back(i);
  }
  const auto numbered =
      std::ranges::find(like, label, [&](std::size_t i) { return gpus[i].label; });
  // CUDA puts the fastest model first, so among several models a number says little.
  if (like.size() < listed) {
    if (like.size() == 1 && gpus[like[0]].label.empty()) return like[0];
    return numbered != like.end() && (like.size() == 1 || gpus[*numbered].pci.bus_id.empty())
               ? std::optional(*numbered)
               : std::nullopt;
  }
  if (numbered != like.end()) return *numbered;
  const auto number = label.starts_with("GPU") ? as_count(label.substr(3)) : std::nullopt;
  return number && *number < like.size() && gpus[like[*number]].label.empty()
             ? std::optional(like[*number])
             : std::nullopt;
}

}  // namespace

HostPictures::HostPictures(std::vector<Node> whole) {
  for (auto& node : whole) {
    const auto name = node.name.empty() ? "local" : node.name;
    const auto position = begin(name, {});
    node.name = nodes[position].name;
    nodes[position] = std::move(node);
  }
}

std::size_t HostPictures::begin(const std::string& name, Source source) {
  const auto uses = ++uses_of_name_[name];
  nodes.emplace_back().name = uses == 1 ? name : fmt::format("{}#{}", name, uses);
  nodes.back().is_unnamed = source.host.empty();
  if (source.has_hardware || !source.host.empty()) by_host_[source.host].push_back(sources_.size());
  sources_.push_back(std::move(source));
  return nodes.size() - 1;
}

void HostPictures::add(const ReadSection& section) {
  const auto& more = section.contents.hosts.front();
  if (more.gpus.empty() && more.nics.empty() && more.ports.empty() && !more.peer_memory &&
      !more.health.events && !more.memlock)
    return;
  const auto& known = by_host_[section.host];
  // Two files of lspci are of two machines.
  const bool fits = !known.empty() && is_partial(nodes[known.back()]) &&
                    !contradicts(nodes[known.back()], more) &&
                    (!section.host.empty() || sources_[known.back()].file == section.file ||
                     nodes[known.back()].pci.empty() || more.pci.empty());
  const auto name =
      section.host.empty() ? std::filesystem::path(section.file).filename().string() : section.host;
  const auto position = fits ? known.back() : begin(name, {section.host, section.file});
  merge(nodes[position], more);
}

void HostPictures::link_ports() {
  for (auto& node : nodes) {
    if (!is_partial(node)) continue;
    join_names(node);
    for (auto& port : node.ports) {
      const auto nic = std::ranges::find_if(node.nics, [&](const Nic& each) {
        return each.interface == port.name ||
               (!each.pci.bus_id.empty() && each.pci.bus_id == bus_id_in(port.name));
      });
      if (nic == node.nics.end()) continue;
      fill(nic->line_rate, port.line_rate);
      port.pci = nic->pci;
    }
  }
}

std::size_t HostPictures::place(const std::string& file, const std::string& host) {
  const auto& own = by_host_[host];
  if (own.size() == 1) return own.front();
  // Of several files the first counts. Within one, nothing says which picture a figure is of.
  if (!own.empty() && sources_[own.front()].file != file &&
      sources_[own[1]].file != sources_[own.front()].file)
    return own.front();
  if (!own.empty() && !is_partial(nodes[own.front()])) return own.front();
  if (own.empty() && !host.empty()) return place_named(host, true);
  if (own.empty() && std::ranges::count_if(sources_, &Source::has_hardware) == 1) return 0;
  if (!bare_) bare_ = begin("local", {{}, {}, false});
  return *bare_;
}

std::size_t HostPictures::place_named(const std::string& host, bool first) {
  if (const auto& own = by_host_[host]; !own.empty()) return own.front();
  if (first && by_host_[""].size() == 1 &&
      std::ranges::count_if(sources_, &Source::has_hardware) == 1)
    return by_host_[""].front();
  return begin(host, {host, {}, false});
}

unsigned HostPictures::find_gpu(std::size_t node, const Gpu& gpu, unsigned ordinal) {
  auto& gpus = nodes[node].gpus;
  const auto& id = gpu.pci.bus_id;
  const auto found = std::ranges::find(gpus, id, [](const Gpu& each) { return each.pci.bus_id; });
  if (!id.empty() && found != gpus.end()) return static_cast<unsigned>(found - gpus.begin());
  if (!is_partial(nodes[node]) && (!id.empty() || ordinal >= gpus.size()))
    throw InputError(
        fmt::format("the figures are of GPU {}, which the topology lacks; are both of one machine?",
                    id.empty() ? std::to_string(ordinal) : printable(id)));
  if (!is_partial(nodes[node])) return ordinal;
  auto position = identify_gpu(gpus, gpu, ordinal);
  if (!position) {
    // Where it can, it keeps the tool's number as its position, which is what a stored run shows.
    gpus.own().resize(std::max<std::size_t>(gpus.size(), ordinal + 1));
    const auto& there = gpus[ordinal];
    const bool is_free = there.name.empty() && there.pci.bus_id.empty() && there.label.empty();
    position = is_free ? ordinal : gpus.size();
    if (!is_free) gpus.own().emplace_back();
    if (id.empty())
      gpus[*position].label = gpu.label.empty() ? fmt::format("GPU{}", ordinal) : gpu.label;
  }
  fill(gpus[*position].name, gpu.name);
  fill(gpus[*position].pci.bus_id, id);
  return static_cast<unsigned>(*position);
}

std::optional<unsigned> HostPictures::find_nic(std::size_t node, const Nic& nic) {
  auto& nics = nodes[node].nics;
  auto found = std::ranges::find(nics, nic.name, &Nic::name);
  const bool may_be_it =
      nic.name.empty() || !is_partial(nodes[node]) || std::ranges::all_of(nics, has_only_bus_id);
  if (found == nics.end() && may_be_it && is_one_card(nics) &&
      (nics.size() == 1 || !nics.front().pci.bus_id.empty()))
    found = nics.begin();
  if (found == nics.end() && (nic.name.empty() || !is_partial(nodes[node]))) return std::nullopt;
  if (found == nics.end()) found = nics.own().insert(found, nic);
  if (is_partial(nodes[node])) fill(*found, nic);
  return static_cast<unsigned>(found - nics.begin());
}

}  // namespace gpupath::readers
