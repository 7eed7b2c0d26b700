#include <set>

#include "readers/tools.hpp"

namespace gpupath::readers {
namespace {

bool is_p2p_heading(const Line& line) {
  return line.has("P2P=") && line.has("Matrix");
}

class P2pReader {
 public:
  explicit P2pReader(const Section& section) : section_(section) {
    subject_.benchmark = "peer";
    subject_.size = {160'000'000};
    subject_.kind = LocalSettings{
        .layout = Layout::gpu_peers, .one_process = true, .pattern = PeerPattern::matrix};
    subject_.origin = {Tool::p2p_test, {}};
  }

  Contents read() {
    for (const auto& line : section_.lines) {
      if (line.has("pciBusID: ")) add_gpu(line);
      if (line.has("CANNOT Access Peer"))
        denied_.emplace(count_after(line.text, "Device=").value_or(0),
                        count_after(line.text, "Peer Device=").value_or(0));
      if (is_p2p_heading(line)) {
        begin(line);
      } else if (is_one_of(line.word(0), in_order("D\\D", "GPU", "CPU")) && line.word(1) == "0") {
        columns_ = line.words.size() - 1;
        row_ = 0;
      } else if (row_ < columns_ && line.starts_with_numbers()) {
        read_row(line);
      }
    }
    if (contents_.measurements.empty())
      section_.refuse(section_.lines.front(), "this run has no bandwidth between two GPUs");
    contents_.notes.emplace_back(
        "p2pBandwidthLatencyTest does not print its buffer size; its default, 160 MB, is assumed. "
        "Its latencies are left out");
    return std::move(contents_);
  }

 private:
  void add_gpu(const Line& line) {
    auto& gpus = contents_.host().gpus;
    if (count_after(line.text, "Device:") != gpus.size()) return;
    const auto field = [&](std::string_view label) { return trim(between(line.text, label, ",")); };
    gpus.push_back({std::string(field(",")), {}, {}, {}});
    gpus.back().pci.bus_id = as_bus_id(fmt::format("{:0>4}:{:0>2}:{:0>2}.0", field("pciDomainID:"),
                                                   field("pciBusID:"), field("pciDeviceID:")));
  }

  void begin(const Line& line) {
    wanted_ = line.has("(GB/s)");
    columns_ = 0;
    subject_.parameters = {{"engine", "ce"},
                           {"access", line.has("Reads") ? "read" : "write"},
                           {"direction", line.word(0) == "Bidirectional" ? "both" : "one-way"},
                           {"peer_access", line.has("Enabled") ? "on" : "off"}};
    if (!headings_.insert(line.text).second) {
      subject_.origin->source = std::to_string(line.number);
      headings_ = {line.text};
    }
  }

  void read_row(const Line& line) {
    line.taken = true;
    const auto row = row_++;
    if (!wanted_) return;
    if (as_count(line.words[0]) != row || line.words.size() != columns_ + 1 ||
        line.text.rfind('.') + 3 != line.text.size()) {
      columns_ = 0;
      return contents_.notes.push_back(
          section_.locate(line, "this row is cut short, so the rest of its matrix is left out"));
    }
    for (unsigned column = 0; column < columns_; ++column) {
      subject_.participants = {{"", 0, row}, {"", 0, column}};
      if (subject_.parameters["access"] == "read") std::ranges::reverse(subject_.participants);
      if (column == row) continue;
      // It then prints what it gets without.
      if (subject_.parameters["peer_access"] == "on" && denied_.contains({row, column})) {
        contents_.measurements.push_back(
            {.subject = subject_,
             .status = Status::skipped,
             .reason = {"the driver offers no peer access", Cause::no_peer_access}});
      } else {
        add_figure(contents_, subject_, as_number(line.words[column + 1]).value_or(0) * 1e9);
      }
    }
  }

  const Section& section_;
  Contents contents_;
  Case subject_;
  std::set<std::pair<unsigned, unsigned>> denied_;
  std::set<std::string> headings_;
  bool wanted_ = false;
  std::size_t columns_ = 0;
  unsigned row_ = 0;
};

Contents read_p2p_test(const Section& section) {
  return P2pReader(section).read();
}

Cue p2p_test_cue(const Line& line) {
  if (line.text.starts_with("[P2P (Peer-to-Peer)")) return Cue::title;
  return is_p2p_heading(line) || line.has("pciBusID: ") || line.has(" Access Peer Device=")
             ? Cue::part
             : Cue::none;
}

}  // namespace

ToolReader p2p_test() {
  return {"p2pBandwidthLatencyTest", p2p_test_cue, read_p2p_test};
}

}  // namespace gpupath::readers
