// The stored form of a node and its ranks; see record_fields.hpp.
#pragma once

#include "core/node.hpp"

namespace gpupath {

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
  field.sparse("gdr", it.gdr);
  field.sparse("dmabuf", it.dmabuf);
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
  field.sparse("peer_memory", it.peer_memory);
  field.sparse("memlock_bytes", it.memlock);
  field.sparse("software", it.software);
}
void fields(auto& field, Rank& it) {
  field("node", it.node);
  field("cpus", it.cpus);
  field("numa", it.numa);
  field("gpu", it.gpu);
  field("nic", it.nic);
  field("shares_cpus", it.shares_cpus);
}
}  // namespace gpupath
