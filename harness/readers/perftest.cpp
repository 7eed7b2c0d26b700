#include "readers/tools.hpp"

namespace gpupath::readers {
namespace {

bool is_perftest_banner(const Line& line) {
  return (line.text.ends_with("BW Test") || line.text.ends_with("Latency Test")) &&
         starts_with_any(line.text, in_order("RDMA", "Send", "Atomic"));
}

class PerftestReader {
 public:
  explicit PerftestReader(const Section& section)
      : section_(section), banner_(section.program("ib_")) {
    nic_.name = section.option({"-d", "--ib-dev"}).value_or("");
    nic_.verbs = true;
    if (is_one_of("-b", section.command)) banner_ += " bidirectional";
  }

  Contents read() {
    const Line* start = &section_.lines.front();
    for (const auto& line : section_.lines) {
      if (is_perftest_banner(line)) {
        banner_ = lowercase(line.text);
        start = &line;
      } else if (line.word(0) == "bytes" && line.has("iterations")) {
        begin(line);
        start = &line;
      } else if (unit_ == 0) {
        read_setting(line);
      } else if (!read_row(line)) {
        break;
      }
    }
    if (contents_.measurements.empty())
      section_.refuse(*start, "this perftest run has no rows; it failed, or the text is cut short");
    // A smaller MTU may have been asked for, and InfiniBand's is not the host's to set.
    if (nic_.layer != LinkLayer::ethernet || section_.option({"-m", "--mtu"})) nic_.mtu.reset();
    contents_.host().nics = {nic_};
    return std::move(contents_);
  }

 private:
  void read_setting(const Line& line) {
    if (line.text.starts_with("Dual-port") && line.has("Device") && line.words.back() != ":")
      nic_.name = line.words.back();
    if (line.word(0) == "Mtu") nic_.mtu = count_after(line.text, ":");
    if (nic_.mtu == 0U) nic_.mtu.reset();
    if (line.text.starts_with("Link type"))
      nic_.layer = line.value() == "Ethernet" ? LinkLayer::ethernet : LinkLayer::infiniband;
    uses_gpu_ = uses_gpu_ || line.has("bytes of GPU buffer") || line.has("allocated GPU buffer");
  }

  void begin(const Line& line) {
    const bool latency = line.has("t_typical");
    // perftest's MB has always been 2^20 bytes.
    unit_ = latency                       ? (line.has("t_typical[usec]") ? 1e-6 : 0)
            : line.has("average[Gb/sec]") ? 1e9 / 8
            : line.has("average[MB/sec]") || line.has("average[MiB/sec]") ? 1 << 20
                                                                          : 0;
    if (unit_ == 0)
      section_.refuse(
          line,
          "these columns have no average in MB/sec or Gb/sec, and no typical latency in usec");
    // The oldest versions print no message rate.
    columns_ = latency ? (line.has("t_avg") ? 6 : 5) : line.has("MsgRate") ? 5 : 4;
    most_columns_ = 2 + static_cast<std::size_t>(std::ranges::count(line.text, '['));
    const bool two_way = contains(banner_, "bidirectional");
    subject_ = message_case(latency   ? "latency"
                            : two_way ? "bibw"
                                      : "bw",
                            latency ? Metric::latency : Metric::bandwidth, Tool::perftest, two_way);
    // The latency of a read is a whole round trip, and of the others half of one.
    subject_.origin->verb = contains(banner_, "write")  ? "write"
                            : contains(banner_, "read") ? "read"
                            : contains(banner_, "send") ? "send"
                                                        : "unknown";
    subject_.origin->device = nic_.name;
    // The text shows one side only, which is enough to tell its figures from host memory's.
    if (uses_gpu_ || section_.option({"--use_cuda"})) subject_.parameters["buffer"] = "gpu";
  }

  /// Returns whether the table may go on.
  bool read_row(const Line& line) {
    const bool follows = !std::exchange(interrupted_, true);
    const auto size = as_count(line.word(0));
    if (!size || !(as_count(line.word(1)) || (line.words.size() == 1 && follows))) return true;
    const auto numbers = static_cast<std::size_t>(
        std::ranges::find_if_not(line.words,
                                 [](auto& word) { return as_number(word).has_value(); }) -
        line.words.begin());
    if (numbers > most_columns_ ||
        (numbers < columns_ && (!follows || numbers < line.words.size())))
      return false;
    if (numbers < columns_) {
      stop_at(section_, line, "this row is cut short", contents_);
      return false;
    }
    interrupted_ = false;
    line.taken = true;
    // A server on the same terminal repeats the client's rows.
    const auto earlier = rows_.find(*size);
    if (earlier != rows_.end() && earlier->second == line.words) return true;
    if (earlier != rows_.end()) {
      subject_.origin->source = std::to_string(line.number);
      rows_.clear();
    }
    rows_[*size] = line.words;
    subject_.size = {*size};
    add_figure(contents_, subject_,
               *as_number(line.words[subject_.metric == Metric::latency ? 4 : 3]) * unit_,
               paths_of(subject_, Path::rdma, "perftest uses verbs"));
    return true;
  }

  const Section& section_;
  Contents contents_;
  std::string banner_;
  Nic nic_;
  bool uses_gpu_ = false;
  double unit_ = 0;
  std::size_t columns_ = 0;
  std::size_t most_columns_ = 0;
  bool interrupted_ = false;
  Case subject_;
  std::map<std::uint64_t, Words> rows_;
};

Contents read_perftest(const Section& section) {
  return PerftestReader(section).read();
}

Cue perftest_cue(const Line& line) {
  const bool is_heading = is_perftest_banner(line) || line.text.starts_with("Dual-port") ||
                          (line.word(0) == "bytes" && line.has("iterations"));
  return is_heading ? Cue::heading : Cue::none;
}

}  // namespace

ToolReader perftest() {
  return {"perftest", perftest_cue, read_perftest};
}

}  // namespace gpupath::readers
