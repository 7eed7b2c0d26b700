#include <cmath>

#include "readers/tools.hpp"

namespace gpupath::readers {
namespace {

/// ucx_perftest's MB.
constexpr double mebibyte = 1U << 20U;

/// The overall time and bandwidth, if the line ends in a row whose columns agree.
std::optional<std::pair<double, double>> parse_ucx_row(const Line& line) {
  constexpr std::size_t columns = 8;
  if (line.words.size() < columns || line.words.size() > columns + 2) return std::nullopt;
  std::vector<double> row;
  for (const auto& word : std::span(line.words).last(columns))
    row.push_back(as_number(word).value_or(0));
  if (row[5] == 0 || std::abs(row[3] * row[7] / 1e6 - 1) > 0.1 + 1 / std::max(1.0, row[7]))
    return std::nullopt;
  return {{row[3] * 1e-6, row[5] * mebibyte}};
}

/// No row shows its size, but it is the product of two columns.
Bytes ucx_size(double product, std::optional<std::uint64_t> stated) {
  const double power = std::exp2(std::round(std::log2(std::max(1.0, product))));
  for (const double size : {static_cast<double>(stated.value_or(0)), power}) {
    if (std::abs(size / product - 1) < 0.03) return {static_cast<std::uint64_t>(size)};
  }
  return {static_cast<std::uint64_t>(std::min(1e12, std::round(product)))};
}

std::string test_named_in(const Line& line) {
  if (line.word(1) != "Test:") return {};
  return line.has("latency") ? "lat" : "bw";
}

MemoryKind ucx_memory(const std::string& name) {
  if (name == "host") return MemoryKind::host;
  return name.ends_with("managed") ? MemoryKind::managed : MemoryKind::device;
}

Contents read_ucx_perftest(const Section& section) {
  auto test = section.option({"-t"}).value_or("");
  auto memory =
      section.option({"-m"}).value_or(section.program("ucx_perftest").empty() ? "" : "host");
  auto stated = as_count(section.option({"-s"}).value_or(""));
  // Only recent versions head a bandwidth test's times otherwise.
  bool heads_latency = false;
  bool is_recent = false;
  std::map<Bytes, std::pair<double, double>> last_rows;
  for (const auto& line : section.lines) {
    if (test.empty()) test = test_named_in(line);
    if (line.has("Send memory:")) memory = line.word(3);
    if (line.has("Recv memory:")) memory += "," + std::string(line.word(3));
    if (line.has("Message size:")) stated = as_count(line.word(3));
    heads_latency = heads_latency || line.has("latency (usec)");
    is_recent = is_recent || line.has("%ile");
    const auto row = parse_ucx_row(line);
    line.taken = row.has_value();
    if (row) last_rows[ucx_size(row->first * row->second, stated)] = *row;
  }
  if (last_rows.empty())
    section.refuse(section.lines.front(),
                   "this ucx_perftest run has no rows; it failed, or the text is cut short");
  const bool latency = test.empty() ? heads_latency && is_recent : test.ends_with("lat");
  const auto* const benchmark = latency                         ? "latency"
                                : test.empty() && heads_latency ? "untitled_bw"
                                                                : "bw";
  auto subject =
      message_case(benchmark, latency ? Metric::latency : Metric::bandwidth, Tool::ucx_perftest);
  if (contains(test, "_")) subject.origin->verb = test;
  subject.origin->names_memory = !memory.empty();
  if (const auto ends = split(memory, ','); !memory.empty())
    subject.messages()->memory = {ucx_memory(ends.front()), ucx_memory(ends.back())};
  Contents contents;
  for (const auto& [size, row] : last_rows) {
    subject.size = size;
    add_figure(contents, subject, latency ? row.first : row.second);
  }
  return contents;
}

Cue ucx_perftest_cue(const Line& line) {
  if (line.has("bandwidth (MB/s)") && line.has("message rate")) return Cue::heading;
  if (line.has("# iterations") && line.has("overall")) return Cue::heading;
  if (line.word(0) == "|" &&
      (line.word(1) == "API:" || line.has("Message size:") || line.has("Send memory:")))
    return Cue::heading;
  return line.word(0) == "Final:" && line.words.size() == 9 ? Cue::part : Cue::none;
}

}  // namespace

ToolReader ucx_perftest() {
  return {"ucx_perftest", ucx_perftest_cue, read_ucx_perftest};
}

}  // namespace gpupath::readers
