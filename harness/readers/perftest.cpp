#include <map>

#include "readers/readers.hpp"

namespace gpupath::readers {
namespace {

class PerftestReader {
 public:
  PerftestReader(const Paste& paste, ImportedResults& imported)
      : paste_(paste), imported_(imported) {}

  bool read() {
    for (const auto& line : paste_.lines) {
      if (line.text.ends_with("BW Test") || line.text.ends_with("Latency Test")) {
        if (!line.text.starts_with('#')) banner_ = &line;
      } else if (line.text.starts_with("Dual-port") && contains(line.text, "Device")) {
        device_ = line.words.back();
      } else if (line.text.starts_with("#bytes")) {
        begin(line);
      } else if (line.text.starts_with("# OSU") || line.text.starts_with("Running ")) {
        unit_ = 0;
      } else if (unit_ > 0 && as_number(line.words[0]) &&
                 (line.words.size() == 1 || as_number(line.words[1]))) {
        read_row(line);
      }
    }
    const auto* const start = heading_ != nullptr ? heading_ : banner_;
    if (start != nullptr && rows_.empty())
      paste_.refuse(*start, "this perftest run has no rows; it failed, or the text is cut short");
    return start != nullptr;
  }

 private:
  void begin(const Line& line) {
    heading_ = &line;
    const auto& text = line.text;
    latency_ = contains(text, "t_typical");
    // perftest's MB has always been 2^20 bytes.
    unit_ = latency_                            ? (contains(text, "t_typical[usec]") ? 1e-6 : 0)
            : contains(text, "average[Gb/sec]") ? 1e9 / 8
            : contains(text, "average[MB/sec]") || contains(text, "average[MiB/sec]") ? 1 << 20
                                                                                      : 0;
    if (unit_ == 0)
      paste_.refuse(
          line,
          "these columns have no average in MB/sec or Gb/sec, and no typical latency in usec");
  }

  [[nodiscard]] Case new_curve() const {
    const auto banner = banner_ != nullptr ? lowercase(banner_->text) : "";
    auto subject = message_case(latency_                            ? "latency"
                                : contains(banner, "bidirectional") ? "bibw"
                                                                    : "bw",
                                Tool::perftest, new_source(paste_, imported_));
    // The latency of a read is a whole round trip, and of the others half of one.
    subject.origin->verb = contains(banner, "write")  ? "write"
                           : contains(banner, "read") ? "read"
                           : contains(banner, "send") ? "send"
                                                      : "unknown";
    subject.origin->device = device_;
    return subject;
  }

  void read_row(const Line& line) {
    const auto& words = line.words;
    const auto figure =
        words.size() >= (latency_ ? 6U : 5U) ? as_number(words[latency_ ? 4 : 3]) : std::nullopt;
    if (!figure) paste_.refuse(line, "this row is cut short");
    const Bytes size{static_cast<std::uint64_t>(*as_number(words[0]))};
    // The server repeats the client's rows.
    const auto earlier = rows_.find(size);
    if (earlier != rows_.end() && earlier->second == words) return;
    if (rows_.empty() || earlier != rows_.end() ||
        (subject_.metric == Metric::latency) != latency_ ||
        (banner_ != nullptr && banner_->text != curve_banner_)) {
      subject_ = new_curve();
      curve_banner_ = banner_ != nullptr ? banner_->text : "";
      rows_.clear();
    }
    rows_[size] = words;
    subject_.size = size;
    add_figure(
        imported_, subject_, *figure * unit_,
        std::vector(links_of(subject_).size(), ObservedPath{.sender = Path::rdma,
                                                            .receiver = Path::rdma,
                                                            .carrier = Path::rdma,
                                                            .evidence = "perftest uses verbs"}));
  }

  const Paste& paste_;
  ImportedResults& imported_;
  const Line* banner_ = nullptr;
  const Line* heading_ = nullptr;
  std::string device_;
  std::string curve_banner_;
  bool latency_ = false;
  double unit_ = 0;
  Case subject_;
  std::map<Bytes, Words> rows_;
};

}  // namespace

bool read_perftest(const Paste& paste, ImportedResults& imported) {
  return PerftestReader(paste, imported).read();
}

}  // namespace gpupath::readers
