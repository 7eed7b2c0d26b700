#include "core/serialization.hpp"

#include <nlohmann/json.hpp>

#include "core/messages.hpp"

namespace gpupath {
namespace {

using Json = nlohmann::ordered_json;

// Each `fields` names a struct's members once, for both directions. The names are the stored
// format: add to them, but never change one. A `sparse` field is left out when it is empty, so any
// field that is added to a released format must be sparse.

void fields(auto& field, NumaDomain& it) {
  field("os_index", it.os_index);
  field("package", it.package);
  field("memory_bytes", it.memory);
  field("memory_allowed", it.memory_allowed);
  field("cores", it.cores);
}
void fields(auto& field, PciLocation& it) {
  field("bus_id", it.bus_id);
  field("bridges", it.bridges);
  field("numa", it.numa);
  field("package", it.package);
  field("link_bytes_per_second", it.link);
}
void fields(auto& field, Gpu& it) {
  field("name", it.name);
  fields(field, it.pci);
  field("memory_bytes", it.memory);
  field("unusable", it.unusable);
}
void fields(auto& field, Nic& it) {
  field("name", it.name);
  fields(field, it.pci);
  field("verbs", it.verbs);
  field("port", it.port);
  field("state", it.state);
}
void fields(auto& field, Node& it) {
  field("name", it.name);
  field("cpu_model", it.cpu_model);
  field("kernel", it.kernel);
  field("numa", it.numa);
  field.sparse("available_memory_bytes", it.available_memory);
  field("gpus", it.gpus);
  field("nics", it.nics);
  field("interfaces", it.interfaces);
  field("cuda_driver", it.cuda_driver);
  field("cuda_problem", it.cuda_problem);
}
void fields(auto& field, Rank& it) {
  field("node", it.node);
  field("cpus", it.cpus);
  field("numa", it.numa);
  field("gpu", it.gpu);
  field("nic", it.nic);
  field("shares_cpus", it.shares_cpus);
}
void fields(auto& field, Transport& it) {
  field("name", it.name);
  field("path", it.path);
  field("env", it.env);
}
void fields(auto& field, PairSettings& it) {
  field("sender_memory", it.memory.sender);
  field("receiver_memory", it.memory.receiver);
  field("transport", it.transport);
  field("scope", it.scope);
}
void fields(auto& field, FixedCounts& it) {
  field("warmup", it.warmup);
  field("operations", it.operations);
}
void fields(auto& field, Sampling& it) {
  field("precision", it.precision);
  field("max_seconds", it.max_time);
  field("fixed", it.fixed);
  field.sparse("whole_time", it.whole_time);
}
void fields(auto& field, Participant& it) {
  field("host", it.host);
  field("rank", it.rank);
  field("gpu", it.gpu);
  field.sparse("cpus", it.cpus);
  field.sparse("memory_nodes", it.memory_nodes);
}
void fields(auto& field, Load& it) {
  field("kind", it.kind);
  field("threads", it.threads);
  field("per_cpu", it.per_cpu);
  field("placement", it.placement);
  field("workers", it.workers);
  field("cpus", it.cpus);
}
void fields(auto& field, LocalSettings& it) {
  field("layout", it.layout);
  field("one_process", it.one_process);
  field("threads", it.threads);
  field("numa", it.numa.kind);
  field.sparse("numa_node", it.numa.node);
  field.sparse("cpu_node", it.cpu_node);
  field.sparse("pattern", it.pattern);
  field.sparse("load", it.load);
}
void fields(auto& field, Case& it) {
  field("benchmark", it.benchmark);
  field("metric", it.metric);
  field("size_bytes", it.size);
  field("parameters", it.parameters);
  field.sparse("pair", it.pair);
  field.sparse("local", it.local);
  field("participants", it.participants);
  field("sampling", it.sampling);
  field("limit_seconds", it.time_limit);
}
void fields(auto& field, Histogram& it) {
  field("buckets", it.buckets);
  field("longest_seconds", it.longest);
}
void fields(auto& field, FlowTiming& it) {
  field("name", it.name);
  field("role", it.role);
  field("operations", it.operations);
  field("single_operations", it.single_operations);
}
void fields(auto& field, LoadResult& it) {
  field("workers", it.workers);
  field("per_second", it.per_second);
}
void fields(auto& field, GpuState& it) {
  field("pcie_generation", it.pcie_generation);
  field("pcie_width", it.pcie_width);
  field("pcie_max_generation", it.pcie_max_generation);
  field("pcie_max_width", it.pcie_max_width);
  field("pcie_replays", it.pcie_replays);
  field("sm_clock_mhz", it.sm_clock_mhz);
  field("memory_clock_mhz", it.memory_clock_mhz);
  field("throttle_reasons", it.throttle_reasons);
  field("nvlinks", it.nvlinks);
  field("nvlinks_up", it.nvlinks_up);
  field("mps", it.mps);
  field("mig", it.mig);
  field("other_processes", it.other_processes);
}
void fields(auto& field, Timing& it) {
  field("bytes_per_operation", it.bytes_per_operation);
  field("sample_seconds", it.samples);
  field("operations", it.operations);
  field("total_seconds", it.total);
  field("single_operations", it.single_operations);
  field("stopped_by", it.stopped_by);
  field("window", it.window);
  field.sparse("flows", it.flows);
  field.sparse("sample_end_seconds", it.sample_ends);
}
void fields(auto& field, Placement& it) {
  field("hostname", it.hostname);
  field("cpus", it.cpus);
  field("page_numa", it.page_numa);
  field("gpu_bus_id", it.gpu_bus_id);
  field("gpu_name", it.gpu_name);
  field("env", it.env);
  field.sparse("gpu_state", it.gpu_state);
}
void fields(auto& field, Measurement& it) {
  field.derived("case_id", [&] { return case_id(it.subject); });
  field("repeat", it.repeat);
  field("status", it.status);
  field("reason", it.reason);
  field.derived("simulated", [&] { return is_simulated(it); });
  field("case", it.subject);
  field("placements", it.placements);
  field("timing", it.timing);
  field.sparse("load", it.load);
}
void fields(auto& field, RunInfo& it) {
  field("format_version", it.format_version);
  field("name", it.name);
  field("label", it.label);
  field("started", it.started);
  field("command", it.command);
  field("config", it.config);
  field("overrides", it.overrides);
  field("versions", it.versions);
  field("environment", it.environment);
  field("repeats", it.repeats);
  field("planned_measurements", it.planned);
  field("nodes", it.cluster.nodes);
  field("ranks", it.cluster.ranks);
}
void fields(auto& field, FormatStamp& it) {
  field("format_version", it.format_version);
}
void fields(auto& field, RankSetup& it) {
  field("cpus", it.cpus);
  field("numa", it.numa);
  field("gpu", it.gpu);
  field("env", it.env);
}
void fields(auto& field, GpuUse& it) {
  field("bus_id", it.bus_id);
  field("own_processes", it.own_processes);
}
void fields(auto& field, Job& it) {
  field("case", it.subject);
  field("members", it.members);
  field.sparse("gpus", it.gpus);
}
void fields(auto& field, RankReport& it) {
  field("hostname", it.hostname);
  field("rank", it.rank);
  field("gpu", it.gpu);
  field("node", it.node);
}
void fields(auto& field, Handover& it) {
  field("setup", it.setup);
  field("report", it.report);
  field("transport", it.transport);
  field("failure", it.failure);
  field("bad_input", it.bad_input);
}

template <typename Type>
concept Plain = std::is_arithmetic_v<Type> || std::is_same_v<Type, std::string> || requires {
  typename Type::mapped_type;
};

struct Writer {
  Json object = Json::object();

  void operator()(const char* name, auto& member) { object[name] = write(member); }
  void sparse(const char* name, auto& member) {
    std::remove_reference_t<decltype(member)> nothing{};
    if (auto json = write(member); json != write(nothing)) object[name] = std::move(json);
  }
  void derived(const char* name, const auto& compute) { object[name] = compute(); }

  static Json write(Bytes& value) { return value.count; }
  static Json write(Seconds& value) { return value.count(); }
  static Json write(Bandwidth& value) { return value.bytes_per_second; }
  template <typename Item>
  static Json write(std::optional<Item>& value) {
    return value ? write(*value) : Json();
  }
  template <typename Item>
  static Json write(std::vector<Item>& items) {
    Json array = Json::array();
    for (auto& item : items) array.push_back(write(item));
    return array;
  }
  template <typename Type>
  static Json write(Type& value) {
    if constexpr (Plain<Type>) {
      return value;
    } else if constexpr (Named<Type>) {
      return name_of(value);
    } else {
      Writer writer;
      fields(writer, value);
      return std::move(writer.object);
    }
  }
};

struct Reader {
  const Json& object;

  void operator()(const char* name, auto& member) const { read(object.at(name), member); }
  void sparse(const char* name, auto& member) const {
    if (object.contains(name)) (*this)(name, member);
  }
  void derived(const char* /*name*/, const auto& /*compute*/) const {}

  static void read(const Json& json, Bytes& value) { json.get_to(value.count); }
  static void read(const Json& json, Seconds& value) { value = Seconds{json.get<double>()}; }
  static void read(const Json& json, Bandwidth& value) { json.get_to(value.bytes_per_second); }
  template <typename Item>
  static void read(const Json& json, std::optional<Item>& value) {
    if (json.is_null()) return;
    Item item{};
    read(json, item);
    value = std::move(item);
  }
  template <typename Item>
  static void read(const Json& json, std::vector<Item>& items) {
    for (const auto& each : json.get_ref<const Json::array_t&>()) read(each, items.emplace_back());
  }
  template <typename Type>
  static void read(const Json& json, Type& value) {
    if constexpr (Plain<Type>) {
      json.get_to(value);
    } else if constexpr (Named<Type>) {
      value = parse_name<Type>("value", json.get<std::string>());
    } else {
      Reader reader{json};
      fields(reader, value);
    }
  }
};

}  // namespace

template <typename Record>
std::string encode(const Record& record) {
  Record copy = record;  // `fields` takes members by reference, to serve the reader too.
  return Writer::write(copy).dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <typename Record>
Record decode(std::string_view text) {
  try {
    Record record{};
    Reader::read(Json::parse(text), record);
    return record;
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw InputError(printable(message.substr(message.find("] ") + 2, 200)));
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define GPUPATH_SERIALIZABLE(...)                         \
  template std::string encode(const __VA_ARGS__& record); \
  template __VA_ARGS__ decode<__VA_ARGS__>(std::string_view text)
// NOLINTEND(bugprone-macro-parentheses)

GPUPATH_SERIALIZABLE(Environment);
GPUPATH_SERIALIZABLE(FormatStamp);
GPUPATH_SERIALIZABLE(Handover);
GPUPATH_SERIALIZABLE(Job);
GPUPATH_SERIALIZABLE(Load);
GPUPATH_SERIALIZABLE(Measurement);
GPUPATH_SERIALIZABLE(Node);
GPUPATH_SERIALIZABLE(Placement);
GPUPATH_SERIALIZABLE(std::vector<FlowTiming>);
GPUPATH_SERIALIZABLE(std::vector<Placement>);
GPUPATH_SERIALIZABLE(RankReport);
GPUPATH_SERIALIZABLE(RunInfo);
GPUPATH_SERIALIZABLE(std::vector<RankSetup>);

}  // namespace gpupath
