#include "parsers.hpp"

#include <unistd.h>

#include <fstream>
#include <sstream>

#include "benchmarks/registry.hpp"
#include "cli/expected_run.hpp"
#include "cli/inputs.hpp"
#include "config/hosts.hpp"
#include "fabric/observation.hpp"
#include "plan/planner.hpp"
#include "report/formats/run_report.hpp"
#include "report/wording/answer.hpp"
#include "store/results_directory.hpp"
#include "topology/port_counters.hpp"
#include "topology/sysfs.hpp"
#include "topology/system_details.hpp"

namespace gpupath::fuzz {
namespace {

namespace fs = std::filesystem;

std::string source_file(const std::string& name) {
  return read_text_file(SOURCE "/" + name, "example", Bytes{1U << 20U});
}

struct Scratch {
  fs::path path = fs::temp_directory_path() / ("gpupath-fuzz-" + std::to_string(::getpid()));
  ~Scratch() { fs::remove_all(path); }
};

/// Returns the directory that `name` is relative to.
fs::path save(const fs::path& name, std::string_view bytes) {
  static const Scratch scratch;
  fs::create_directories((scratch.path / name).parent_path());
  std::ofstream(scratch.path / name, std::ios::binary) << bytes;
  return scratch.path;
}

const Node& fixture() {
  static const auto node = cli::load_node(SOURCE "/tests/fixtures/two-socket.xml");
  return node;
}

void use(const Run& run) {
  std::ostringstream out;
  for (const auto& format : report::formats) format.print(out, run, {true, true, true});
  const std::vector sides(2, compare::Side{"side", {analysis::summarize(run)}});
  report::write_html(out, report::report_on(sides, {0.05}));
}

void plan(const config::Source& source) {
  const auto config = config::load(source, benchmarks::specs());
  plan::make_plan(config, cli::imagine_cluster(fixture(), 2, config));
}

void feed_config(const std::string& text) {
  try {
    cli::read_expectations(text, "c.yaml");
  } catch (const InputError&) {  // A config need not expect anything.
  }
  plan({"c.yaml", text});
}

void feed_command(const std::string& text) {
  const auto options = cli::parse_command_line(split("gpupath\n" + text, '\n'));
  if (const auto* run = std::get_if<cli::RunOptions>(&options)) {
    plan({"c.yaml", "tests: [{benchmark: [bw, memcpy]}]", run->config.assignments,
          run->config.transport});
    if (run->hosts) config::parse_host_list(*run->hosts);
  }
}

void feed_hostfile(const std::string& bytes) {
  config::parse_hostfile(
      read_text_file(save("hosts", bytes) / "hosts", "hostfile", Bytes{1U << 20U}), "hosts");
}

void feed_paste(const std::string& text) {
  readers::ImportedResults imported;
  readers::read_paste("paste", text, imported);
  readers::require_usable(imported);
  const auto run = readers::as_run(imported, std::nullopt);
  const auto summary = analysis::summarize(run);
  const report::Answer answer(analysis::judge(summary, imported.pasted));
  use(run);
}

void feed_ucx_log(const std::string& text) {
  fabric::Evidence evidence_of;
  for (const auto& line : split(text, '\n')) evidence_of.report.add(line);
  for (const auto memory : {MemoryKind::host, MemoryKind::device})
    fabric::observe({Bytes{65536}, {memory, memory}, Scope::inter_node, false}, evidence_of,
                    evidence_of);
}

/// The first line is run.json, and the rest are measurements.
void feed_results(const std::string& text) {
  const auto end = text.find('\n');
  save("run/run.json", text.substr(0, end));
  use(store::read_run(save("run/measurements.jsonl", text.substr(end + 1)) / "run"));
}

/// Each of the kernel's files holds the same bytes.
void feed_kernel_files(const std::string& bytes) {
  auto node = fixture();
  fs::path root;
  for (const auto* name :
       {"config", "resource", "aer_dev_correctable", "current_link_speed", "current_link_width"})
    save("sys/bus/pci/devices" / fs::path(node.pci.front().bus_id) / name, bytes);
  for (const auto* name :
       {"proc/net/dev", "proc/net/snmp", "sys/class/infiniband/mlx5_0/ports/1/rate"})
    root = save(name, bytes);
  topology::add_system_details(node, root);
  topology::read_counters(root, {});
}

constexpr const char* osu = R"(# OSU MPI-CUDA Bandwidth Test v5.8
# Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)
# Size      Bandwidth (MB/s)
1024                  900.50
4194304              6000.00
)";

constexpr const char* perftest = R"(                    RDMA_Write BW Test
 Dual-port       : OFF		Device         : mlx5_0
 #bytes     #iterations    BW peak[Gb/sec]    BW average[Gb/sec]   MsgRate[Mpps]
 65536      5000             14.40              14.35  		   0.027370
)";

constexpr const char* nvbandwidth = R"(nvbandwidth Version: v0.8
Device 0: Example (00000000:11:00)
Device 1: Example (00000000:12:00)
Running device_to_device_memcpy_write_ce.
memcpy CE GPU(row) <- GPU(column) bandwidth (GB/s)
           0         1
 0       N/A     20.50
 1     20.25       N/A

SUM device_to_device_memcpy_write_ce 40.75
)";

constexpr const char* nvbandwidth_json = R"json({"nvbandwidth": {"testcases": [{
"name": "host_to_device_memcpy_ce", "status": "Passed",
"bandwidth_description": "memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)",
"bandwidth_matrix": [["25.5", "25.25"]]}]}}
)json";

constexpr const char* nvidia_smi =
    "\tGPU0\tGPU1\tNIC0\tCPU Affinity\tNUMA Affinity\n"
    "GPU0\t X \tNV2\tPIX\t0-7\t0\n"
    "GPU1\tNV2\t X \tSYS\t8-15\t1\n"
    "NIC0\tPIX\tSYS\t X \n";

constexpr const char* ucx_log =
    R"([1.0] [a:1:0] | ucp_context_0 inter-node cfg#1 | tagged message by ucp_tag_send*(multi) from cuda/GPU0 |
[1.0] [a:1:0] | 0..8K | eager copy-in copy-out | rc_mlx5/mlx5_0:1 |
[1.0] [a:1:0] | 8193..inf | (?) rendezvous cuda_copy, write to remote, frag host | 50% on rc_mlx5/mlx5_0:1 and 50% on tcp/eth0 |
[1.0] [a:1:0] | ucp_context_0 inter-node cfg#1 | rendezvous data fetch into cuda/GPU0 from cuda/dev[0] |
[1.0] [a:1:0] | 1..inf | pipeline cuda_copy, read from remote | rc_mlx5/mlx5_0:1/path0 |
[1.0] [a:1:0] ucp_worker.c:1 UCX  INFO  ep_cfg[1]: tag(rc_mlx5/mlx5_0:1 tcp/eth0);
[1.0] [a:1:0] parser.c:1 UCX  WARN  unused environment variables: UCX_A (maybe: UCX_B?); UCX_C
)";

}  // namespace

Words paste_examples() {
  Words all{osu,         perftest,
            nvbandwidth, nvbandwidth_json,
            nvidia_smi,  source_file("tests/fixtures/narrow-nic.lspci.txt") + perftest};
  for (const auto* folder : {"pastes", "threads"}) {
    for (const auto& path : topology::entries_of(fs::path(SOURCE "/tests/fixtures") / folder))
      all.push_back(source_file(path.lexically_relative(SOURCE)));
  }
  return all;
}

std::vector<Parser> parsers() {
  Words configs{
      "{expect: {gpus: 4}, transports: {t: {path: gdr, rails: [1, 2], env: {UCX_X: 1}}}, tests: "
      "[&a {benchmark: bw, "
      "size: 1e6, expect: {min_bandwidth: 1GB/s}}, {<<: *a, pattern: all-pairs, rounds: 2}]}"};
  for (const std::string name :
       {"acceptance", "gdr-vs-staged", "host-memory", "memcpy-contention", "peer-matrix"})
    configs.push_back(source_file("configs/" + name + ".yaml"));
  const Words runs{source_file("tests/fixtures/format-1/run.json") +
                   source_file("tests/fixtures/format-1/measurements.jsonl")};
  return {{"config", feed_config, configs},
          {"command",
           feed_command,
           {"run\n--set\ntests[0].size=[1, 4 MiB]\n--hosts\ngpu[01-04],a:2\n--transport\ntcp",
            "bw\n-m\n1:64\n-z50,99\n-W\n2\nD\nH", "compare\na\nb\n--threshold\n2%"}},
          {"hostfile",
           feed_hostfile,
           {"gpu[01-04,9] slots=8 # rack 1\r\nme@b:4\n", std::string("\xff\xfeg\0\n\0", 6)}},
          {"paste", feed_paste, paste_examples()},
          {"ucx-log", feed_ucx_log, {ucx_log}},
          {"results", feed_results, runs},
          {"kernel-files",
           feed_kernel_files,
           {"Tcp: OutSegs RetransSegs\nTcp: 5 1\n", "eth0: 1 2 3 4 5 6 7 8 9 10 11 12\n",
            "0x1 0x2 0x3\n0x1000 0x1fff 0x4\n", std::string(4096, '\x10')}}};
}

}  // namespace gpupath::fuzz
