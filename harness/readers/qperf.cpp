#include <cmath>

#include "readers/tools.hpp"

namespace gpupath::readers {
namespace {

bool is_qperf_test(const Line& line) {
  return line.words.size() == 1 && (line.text.ends_with("_bw:") || line.text.ends_with("_lat:")) &&
         starts_with_any(line.text, in_order("tcp_", "udp_", "sctp_", "sdp_", "rds_", "rc_", "uc_",
                                             "ud_", "xrc_"));
}

/// From "bw = 2.87 GB/sec", in bytes and seconds. A cost is for each GB.
std::optional<double> qperf_value(const Line& line) {
  static const std::map<std::string_view, double> units{
      {"bytes", 1},       {"KB", 1e3},        {"MB", 1e6},        {"GB", 1e9},
      {"KiB", 1U << 10U}, {"MiB", 1U << 20U}, {"GiB", 1U << 30U}, {"bits", 1.0 / 8},
      {"Kb", 1e3 / 8},    {"Mb", 1e6 / 8},    {"Gb", 1e9 / 8},    {"ns", 1e-9},
      {"us", 1e-6},       {"ms", 1e-3},       {"sec", 1}};
  const auto unit = units.find(line.word(3).substr(0, line.word(3).find('/')));
  std::string digits(line.word(2));
  std::erase(digits, ',');
  const auto number = as_number(digits);
  return line.word(1) == "=" && number && unit != units.end()
             ? std::optional(*number * unit->second)
             : std::nullopt;
}

/// Its "1M" is 2^20, and its "1m" 10^6.
std::optional<double> qperf_size(const Section& section) {
  const auto text = section.option({"-m", "--msg_size"}).value_or("");
  const auto suffix = text.substr(std::min(text.size(), text.find_first_not_of("0123456789")));
  const auto number = number_after(":" + text, ":");
  const auto power =
      suffix.empty() ? 0 : std::string_view("kmg").find(lowercase(suffix).front()) + 1;
  const bool binary = !suffix.empty() && (contains("KMG", suffix) || contains(suffix, "i"));
  return number ? std::optional(*number * std::pow(binary ? 1024 : 1000, power)) : std::nullopt;
}

void add_qperf_test(const Section& section, const std::string& test,
                    const std::map<std::string, double>& values, Contents& contents) {
  const bool latency = test.ends_with("_lat");
  const auto figure = values.find(latency                      ? "latency"
                                  : values.contains("recv_bw") ? "recv_bw"
                                                               : "bw");
  if (figure == values.end())
    return add_once(contents.notes, fmt::format("qperf's {} has no figure", quote(test)));
  const bool two_way = contains(test, "_bi_");
  auto subject = message_case(latency   ? "latency"
                              : two_way ? "bibw"
                                        : "bw",
                              latency ? Metric::latency : Metric::bandwidth, Tool::qperf, two_way);
  subject.origin = {Tool::qperf, {}, true, test};
  const auto size = values.contains("msg_size") ? values.at("msg_size") : qperf_size(section);
  if (!size)
    add_once(
        contents.notes,
        "qperf prints its message size only with -vu; its defaults, 64 KiB and 1 B, are assumed");
  subject.size = {static_cast<std::uint64_t>(std::min(1e12, size.value_or(latency ? 1 : 65536)))};
  // A test that is run again is another curve.
  subject.origin->source =
      std::to_string(std::ranges::count_if(contents.measurements, [&](const Measurement& each) {
        return each.subject.origin->verb == test && each.subject.size == subject.size;
      }));
  const auto path = test.starts_with("tcp")                                     ? Path::tcp
                    : starts_with_any(test, in_order("rc", "uc", "ud_", "xrc")) ? Path::rdma
                                                                                : Path::unknown;
  const auto before = contents.measurements.size();
  add_figure(contents, subject, figure->second,
             paths_of(subject, path, "the name of qperf's test"));
  if (contents.measurements.size() == before || !values.contains("send_cost") ||
      !values.contains("recv_cost"))
    return;
  constexpr Bytes gigabyte{1'000'000'000};
  auto& ends = contents.measurements.back().placements = std::vector<Placement>(2);
  ends[0].cpu_use = {{}, Seconds{values.at("send_cost")}, gigabyte, {}};
  ends[1].cpu_use = {{}, Seconds{values.at("recv_cost")}, {}, gigabyte};
}

Contents read_qperf(const Section& section) {
  std::vector<std::pair<std::string, std::map<std::string, double>>> tests;
  for (const auto& line : section.lines) {
    if (is_qperf_test(line)) tests.push_back({line.text.substr(0, line.text.size() - 1), {}});
    const auto value = qperf_value(line);
    line.taken = value && !tests.empty();
    if (line.taken) tests.back().second.emplace(line.words[0], *value);
  }
  Contents contents;
  for (const auto& [test, values] : tests) add_qperf_test(section, test, values, contents);
  if (contents.measurements.empty())
    section.refuse(section.lines.front(),
                   "this qperf run has no figure; it failed, or the text is cut short");
  return contents;
}

Cue qperf_cue(const Line& line) {
  return is_qperf_test(line) ? Cue::part : Cue::none;
}

}  // namespace

ToolReader qperf() {
  return {"qperf", qperf_cue, read_qperf};
}

}  // namespace gpupath::readers
