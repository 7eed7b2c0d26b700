#include <cmath>
#include <set>

#include "readers/tools.hpp"

namespace gpupath::readers {
namespace {

std::optional<DataType> data_type_in(const Line& line) {
  constexpr auto words = names(DataType{});
  const auto* const found = std::ranges::find(words, line.word(2));
  return found != words.end() ? std::optional(static_cast<DataType>(found - words.begin()))
                              : std::nullopt;
}

/// The half of a row that is out of place.
struct NcclRow {
  std::uint64_t size = 0;
  std::uint64_t count = 0;
  DataType type = DataType::float32;
  /// Empty where it has none.
  std::string operation = {};
  bool has_root = false;
  double seconds = 0;
  double algbw = 0;
  double busbw = 0;
  bool wrong = false;
  bool checks_in_place = true;
};

/// Versions and programs differ in the columns before the time, which is the one that fits algbw.
std::optional<NcclRow> parse_nccl_row(const Line& line) {
  NcclRow row{*as_count(line.words[0]), as_count(line.words[1]).value_or(0), *data_type_in(line)};
  for (std::size_t at = 3; at + 3 < line.words.size(); ++at) {
    const auto time = as_number(line.words[at]).value_or(0);
    const auto algbw = as_number(line.words[at + 1]);
    const auto busbw = as_number(line.words[at + 2]);
    if (time > 0 && algbw && busbw && contains(line.words[at + 1], ".") &&
        std::abs(static_cast<double>(row.size) / time / 1e3 - *algbw) <= 0.011 + 0.06 * *algbw) {
      row.seconds = time * 1e-6;
      row.algbw = *algbw;
      row.busbw = *busbw;
      // Before 2.13 this column is the largest error, written with an exponent.
      row.wrong = as_count(line.words[at + 3]) > 0U || as_count(line.word(at + 7)) > 0U;
      row.checks_in_place = line.word(at + 7) != "N/A" || line.words[at + 3] == "N/A";
      return row;
    }
    if (is_one_of(line.words[at], in_order("sum", "prod", "max", "min", "avg")))
      row.operation = line.words[at];
    row.has_root = row.has_root || as_count(line.words[at]);
  }
  return std::nullopt;
}

class NcclTestsReader {
 public:
  explicit NcclTestsReader(const Section& section)
      : section_(section), program_(section.program("_perf")) {}

  Contents read() {
    const Line* broken = nullptr;
    for (const auto& line : section_.lines) {
      if (line.has("SIMULATED")) section_.refuse(line, "these figures are of a simulated GPU");
      if (line.text.starts_with("Collective test starting")) program_ = line.value();
      if (line.word(0) == "Rank" && line.has(" device ")) add_rank(line);
      if (line.word(0) == "size") has_old_redop_ = line.has("redop") && !line.has("root");
      if (!line.starts_with_numbers() || !data_type_in(line)) continue;
      line.taken = true;
      const auto row = parse_nccl_row(line);
      if (row && row->size > 0) rows_.push_back(*row);
      if (!row && line.words[0] != "0") broken = &line;
    }
    if (rows_.empty())
      section_.refuse(
          broken != nullptr ? *broken : section_.lines.front(),
          broken != nullptr
              ? "this row is cut short"
              : "this run of nccl-tests has no whole rows; it failed, or the text is trimmed");
    if (broken != nullptr)
      contents_.notes.push_back(section_.locate(*broken, "this row is cut short, and is left out"));
    add_rows();
    return std::move(contents_);
  }

 private:
  /// From "Rank 0 Group 0 Pid 7 on a device 0 [0x1b] NVIDIA A100".
  void add_rank(const Line& line) {
    const auto rank = count_after(line.text, "Rank");
    const auto device = count_after(line.text, " device ");
    const std::string host(trim(between(line.text, " on ", " device ")));
    if (!rank || !device || device >= 64U || host.empty()) return;
    const auto [known, is_new] = positions_.try_emplace(host, contents_.hosts.size());
    if (is_new) contents_.hosts.emplace_back().name = host;
    auto& gpus = contents_.hosts[known->second].gpus;
    const auto bus = between(line.text, "[", "]");
    Gpu gpu{std::string(trim(between(line.text, "]", "\n"))), {}, {}, {}};
    // The short form lacks the domain, in which alone a cloud's GPUs may differ.
    gpu.pci.bus_id = bus == "0x00"
                         ? ""
                         : as_bus_id(bus.starts_with("0x") ? std::string(bus.substr(2)) + ":00.0"
                                                           : std::string(bus) + ".0");
    // A launcher may show each rank its own GPU as device 0.
    const auto position =
        *device < gpus.size() && !gpus[*device].name.empty() ? gpus.size() : *device;
    gpus.own().resize(std::max(gpus.size(), position + 1));
    if (position != *device) gpu.label = fmt::format("the GPU of rank {}", *rank);
    gpus[position] = std::move(gpu);
    ranks_[*rank] = {host, ranks_on_[host]++, static_cast<unsigned>(position)};
  }

  /// As in "all_reduce_perf", which only recent versions print.
  std::string find_test(const NcclRow& row, unsigned shares) {
    if (!program_.empty()) return program_.substr(0, program_.find("_perf"));
    // Before 2.13, all_gather had no heading for an operation, and alltoall had one over nothing.
    if (shares > 1 && has_old_redop_ && row.operation.empty()) return "alltoall";
    if (shares > 1)
      return row.has_root             ? "gather or scatter"
             : !row.operation.empty() ? "reduce_scatter"
             : row.checks_in_place    ? "all_gather"
                                      : "alltoall";
    if (row.has_root) return row.operation.empty() ? "broadcast" : "reduce";
    if (!row.checks_in_place || (ranks_.size() > 2 && row.algbw > 0.1 && row.busbw == row.algbw))
      return "sendrecv";
    return "all_reduce";
  }

  /// The list of ranks may be trimmed, so it counts only if the bus factor agrees.
  [[nodiscard]] unsigned count_ranks(const Collective& collective, const NcclRow& row,
                                     unsigned shares) const {
    if (collective.has_shares()) return shares;
    for (const unsigned ranks :
         {ranks_.empty() ? 0 : ranks_.rbegin()->first + 1, 2U, 4U, 8U, 16U}) {
      if (ranks == 0) continue;
      const double tolerance = 0.016 / std::max(0.01, row.algbw);
      const bool is_listed = !ranks_.empty() && ranks == ranks_.rbegin()->first + 1;
      const bool tells = collective.call == Call::allreduce && tolerance < 0.005;
      if ((is_listed || tells) &&
          std::abs(collective.bus_factor(ranks) - row.busbw / std::max(0.01, row.algbw)) <=
              tolerance + (row.algbw < 0.01 ? 2 : 0))
        return ranks;
    }
    return 0;
  }

  Case make_case() {
    const auto& largest = *std::ranges::max_element(rows_, {}, &NcclRow::size);
    const auto shares = static_cast<unsigned>(
        largest.size / std::max<std::uint64_t>(1, largest.count * size_of(largest.type)));
    const auto test = find_test(largest, shares);
    const auto& start = section_.lines.front();
    if (program_.empty() && test != "all_reduce")
      contents_.assumed =
          fmt::format("nccl-tests does not name its test; {} is assumed from its columns", test);
    if (test == "sendrecv") {
      auto subject = message_case("nccl_sendrecv", Metric::bandwidth, Tool::nccl_tests);
      subject.messages()->memory = {MemoryKind::device, MemoryKind::device};
      subject.origin->names_memory = true;
      return subject;
    }
    const auto* const spec = find_collective(&Collective::nccl_tests_name, test);
    if (spec == nullptr)
      section_.refuse(start, fmt::format("gpupath has no counterpart of {}", quote(test)));
    const auto ranks = count_ranks(*spec->collective, largest, shares);
    if (ranks == 1 || (ranks == 0 && largest.busbw * largest.algbw == 0))
      section_.refuse(start, "this run has no bus bandwidth: one rank only copies within its GPU");
    auto subject =
        collective_case(spec->name, Metric::bandwidth, Tool::nccl_tests, Library::nccl, ranks);
    if (ranks == 0) subject.collective()->bus_factor = largest.busbw / largest.algbw;
    if (!ranks_.empty()) subject.participants.clear();
    for (const auto& entry : ranks_) subject.participants.push_back(entry.second);
    if (positions_.size() == 1 && ranks_.size() == ranks)
      subject.collective()->scope = Scope::intra_node;
    return subject;
  }

  void add_rows() {
    auto subject = make_case();
    std::set<std::tuple<std::uint64_t, DataType, std::string>> seen;
    for (const auto& row : rows_) {
      // With -N, or once sizes round to the same.
      if (!seen.emplace(row.size, row.type, row.operation).second) {
        subject.origin->source = std::to_string(contents_.measurements.size());
        seen = {{row.size, row.type, row.operation}};
      }
      subject.size = {row.size};
      subject.parameters.clear();
      if (row.type != DataType::float32) subject.parameters["datatype"] = name_of(row.type);
      if (!row.operation.empty() && row.operation != "sum")
        subject.parameters["operation"] = row.operation;
      if (row.wrong) {
        contents_.measurements.push_back(
            {.subject = subject,
             .status = Status::failed,
             .reason = {"nccl-tests found wrong values", Cause::corrupt_data}});
      } else {
        add_figure(contents_, subject, static_cast<double>(row.size) / row.seconds);
      }
    }
  }

  const Section& section_;
  Contents contents_;
  std::string program_;
  bool has_old_redop_ = false;
  std::vector<NcclRow> rows_;
  std::map<unsigned, Participant> ranks_;
  std::map<std::string, std::size_t> positions_;
  std::map<std::string, std::size_t> ranks_on_;
};

Contents read_nccl_tests(const Section& section) {
  return NcclTestsReader(section).read();
}

Cue nccl_tests_cue(const Line& line) {
  const bool is_heading =
      starts_with_any(line.text, in_order("nThread ", "Using devices", "nccl-tests version",
                                          "Collective test starting")) ||
      (line.word(0) == "Rank" && line.has(" device ")) ||
      (line.word(0) == "size" && line.has("busbw"));
  if (is_heading) return Cue::heading;
  return line.starts_with_numbers() && data_type_in(line) ? Cue::part : Cue::none;
}

}  // namespace

ToolReader nccl_tests() {
  return {"nccl-tests", nccl_tests_cue, read_nccl_tests};
}

}  // namespace gpupath::readers
