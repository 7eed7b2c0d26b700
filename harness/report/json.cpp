// All the JSON that gpupath prints.
#include <nlohmann/json.hpp>

#include "analysis/contention.hpp"
#include "core/distance.hpp"
#include "core/serialization.hpp"
#include "report/columns.hpp"
#include "report/formats.hpp"
#include "report/topology_view.hpp"

namespace gpupath::report {
namespace {

using Json = nlohmann::ordered_json;

template <typename Record>
Json as_json(const Record& record) {
  return Json::parse(encode(record));
}

struct ContentWriter {
  Json operator()(std::monostate /*nothing*/) const { return nullptr; }
  Json operator()(const auto& value) const { return value; }
};

void print(std::ostream& out, const Json& json) {
  out << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace

void print_json(std::ostream& out, const analysis::Summary& summary) {
  Json cases = Json::array();
  for (const auto& result : summary.cases) {
    auto& row = cases.emplace_back();
    for (const auto& field : fields_of(summary.info, result)) {
      row[std::string(field.name)] = std::visit(ContentWriter{}, field.content);
    }
    auto& placements = row["placements"] = Json::array();
    for (const auto& placement : result.placements) placements.push_back(as_json(placement));
  }
  Json sharing = Json::array();
  for (const auto& each : analysis::sharing_groups(summary)) {
    const auto& subject = each.example->subject;
    sharing.push_back({{"host", subject.participants.front().host},
                       {"settings", settings_of(subject)},
                       {"size_bytes", subject.size.count},
                       {"measured", each.measured},
                       {"consistent", each.consistent},
                       {"by_topology", each.by_topology ? Json(*each.by_topology) : Json()},
                       {"simulated", each.example->simulated}});
  }
  print(out, {{"run", as_json(summary.info)},
              {"warnings", summary.warnings},
              {"cases", cases},
              {"sharing", sharing}});
}

void print_topology_json(std::ostream& out, const Node& node) {
  auto json = as_json(node);
  const auto nics = gpu_nics(node);
  json["gpu_nic_distance"] = json["gpu_gpu_distance"] = Json::array();
  for (std::size_t i = 0; i < node.gpus.size(); ++i) {
    const auto distances_to = [&](const auto& devices) {
      Words row;
      for (const auto& device : devices) {
        const bool itself = &device.pci == &node.gpus[i].pci;
        row.push_back(itself ? "X" : name_of(distance_between(node.gpus[i].pci, device.pci)));
      }
      return row;
    };
    json["gpus"][i]["nic"] = nics[i] ? Json(node.nics[*nics[i]].name) : Json();
    json["gpu_nic_distance"].push_back(distances_to(node.nics));
    json["gpu_gpu_distance"].push_back(distances_to(node.gpus));
  }
  print(out, json);
}

}  // namespace gpupath::report
