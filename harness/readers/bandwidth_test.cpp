#include <set>

#include "readers/tools.hpp"

namespace gpupath::readers {
namespace {

bool is_copy_heading(const Line& line) {
  return line.word(1) == "to" && line.has("Bandwidth, ") && line.has("Device(s)");
}

Parameters copy_under(const Line& heading) {
  return {{"direction", heading.word(0) == "Host" ? "h2d" : "d2h"},
          {"engine", "ce"},
          {"host_memory", "pinned"}};
}

constexpr const char* other_copies =
    "bandwidthTest's copies within a GPU, and its sums over several GPUs, are left out";

bool is_csv_row(const Line& line) {
  return line.text.starts_with("bandwidthTest-") && line.has(", Bandwidth = ");
}

/// The versions that print MB mean 2^20 bytes.
double rate_unit_in(const Line& line) {
  return line.has("GB/s") ? 1e9 : 1U << 20U;
}

/// From "bandwidthTest-H2D-Pinned, Bandwidth = 24.8 GB/s, Time = ..., Size = 32000000 bytes, ...".
void add_csv_row(const Line& line, Case row, Contents& contents) {
  line.taken = true;
  const auto size = as_count(between(line.text, "Size = ", " bytes"));
  if (line.has("-D2D") || count_after(line.text, "NumDevsUsed = ") > 1U)
    return add_once(contents.notes, other_copies);
  if (!size || !line.has(" bytes"))
    return add_once(contents.notes, "a row of bandwidthTest that is cut short is left out");
  row.size = {*size};
  row.parameters = {{"direction", line.has("-H2D") ? "h2d" : "d2h"},
                    {"engine", "ce"},
                    {"host_memory", line.has("-Paged") ? "pageable" : "pinned"}};
  add_figure(contents, row,
             number_after(line.text, "Bandwidth = ").value_or(0) * rate_unit_in(line));
}

Contents read_bandwidth_test(const Section& section) {
  Contents contents;
  Case subject;
  subject.benchmark = "memcpy";
  subject.kind = LocalSettings{Layout::gpu_set};
  subject.origin = {Tool::bandwidth_test, {}};
  subject.participants = {{"", 0, 0}};
  double unit = 0;
  bool wanted = false;
  std::set<std::string> seen;
  for (const auto& line : section.lines) {
    if (const auto gpu = count_after(line.text, "Device ");
        line.word(0) == "Device" && line.word(1).ends_with(':') && gpu && gpu < 64U) {
      contents.host().gpus.own().resize(*gpu + 1);
      contents.host().gpus[*gpu].name = line.value();
      subject.participants[0].gpu = gpu;
    } else if (is_csv_row(line)) {
      add_csv_row(line, subject, contents);
    } else if (is_copy_heading(line)) {
      wanted = line.has("Host") && count_after(line.text, "Bandwidth, ") == 1U;
      if (!wanted) add_once(contents.notes, other_copies);
      subject.parameters = copy_under(line);
      unit = 0;
    } else if (line.has("PAGEABLE Memory") || line.text.starts_with("Write-Combined")) {
      subject.parameters["host_memory"] = line.has("PAGEABLE") ? "pageable" : "write-combined";
    } else if (line.text.starts_with("Transfer Size")) {
      unit = rate_unit_in(line);
      if (!seen.insert(case_id(subject)).second)
        subject.origin->source = std::to_string(line.number);
    } else if (unit > 0 && line.words.size() == 2 && line.starts_with_numbers()) {
      line.taken = true;
      auto row = subject;
      row.size = {*as_count(line.words[0])};
      if (wanted && contains(line.words[1], "."))
        add_figure(contents, row, *as_number(line.words[1]) * unit);
    } else {
      unit = 0;
    }
  }
  if (contents.host().gpus.empty())
    contents.host().gpus.own().emplace_back().label =
        fmt::format("the GPU of line {}", section.lines.front().number);
  if (contents.measurements.empty())
    section.refuse(section.lines.front(),
                   "this run of bandwidthTest has no copy between one GPU and its host");
  return contents;
}

Cue bandwidth_test_cue(const Line& line) {
  if (line.text.starts_with("[CUDA Bandwidth Test]")) return Cue::title;
  return is_copy_heading(line) || is_csv_row(line) ? Cue::part : Cue::none;
}

}  // namespace

ToolReader bandwidth_test() {
  return {"bandwidthTest", bandwidth_test_cue, read_bandwidth_test};
}

}  // namespace gpupath::readers
