#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <sstream>

#include "readers/tools.hpp"

namespace gpupath::readers {
namespace {

struct Table {
  std::string test;
  std::string description;
  std::vector<Words> rows;
  const Line* heading = nullptr;
  /// The first row that is cut short.
  const Line* broken = nullptr;
};

/// From "NVIDIA GeForce RTX 5090 (00000000:0c:00): (node01)".
Gpu read_gpu(const std::string& text) {
  Gpu gpu;
  const auto open = text.find(" (0000");
  gpu.name = trim(text.substr(0, open));
  if (open != std::string::npos && text.size() >= open + 16)
    gpu.pci.bus_id = lowercase(text.substr(open + 6, 10)) + ".0";
  return gpu;
}

/// Nothing for a test that gpupath has no counterpart of.
std::optional<Case> case_of(const Table& table) {
  const auto& test = table.test;
  const auto starts = [&](std::string_view first, std::string_view second) {
    return test.starts_with(first) || test.starts_with(second);
  };
  Case subject;
  subject.size = {512U << 20U};
  auto& settings = subject.parameters = {{"engine", test.ends_with("_sm") ? "sm" : "ce"}};
  subject.origin = {Tool::nvbandwidth, {}};
  Words against;
  if (contains(test, "bidirectional")) against.emplace_back("the other direction");
  if (contains(test, "latency")) {
    subject.metric = Metric::latency;
    subject.size = {2U << 20U};
    settings["measure"] = "latency";
  }
  if (starts("host_", "device_to_host") || test.starts_with("all_to_host")) {
    subject.benchmark = "memcpy";
    subject.kind = LocalSettings{Layout::gpu_set};
    settings.insert(
        {{"direction", test.starts_with("host_") ? "h2d" : "d2h"}, {"host_memory", "pinned"}});
    if (starts("host_to_all", "all_to_host")) against.emplace_back("the other GPUs");
  } else if (starts("device_to_device", "device_local") || starts("one_to_all", "all_to_one")) {
    const bool reads = contains(test, "_read") || subject.metric == Metric::latency;
    const bool total = contains(table.description, "Total");
    subject.benchmark = "peer";
    subject.kind = LocalSettings{.layout = Layout::gpu_peers, .one_process = true};
    // Its one-to-all names the GPU that works, and gpupath's the GPU that the data leaves.
    subject.local()->pattern = test.starts_with("device_to")       ? PeerPattern::matrix
                               : test.starts_with("device_")       ? PeerPattern::local
                               : test.starts_with("one_") != reads ? PeerPattern::one_to_all
                                                                   : PeerPattern::all_to_one;
    settings.insert({{"access", reads ? "read" : "write"},
                     {"direction", total ? "both" : "one-way"},
                     {"peer_access", "on"}});
    if (total) against.clear();
  } else {
    return std::nullopt;
  }
  subject.origin->against = join(against, " and ");
  return subject;
}

std::vector<Participant> participants_of(const Case& subject, unsigned row, unsigned column,
                                         unsigned count) {
  const auto on = [](unsigned gpu) { return Participant{"", 0, gpu}; };
  const auto pattern = subject.local()->pattern.value_or(PeerPattern::local);
  // A row is the GPU that does the work.
  if (pattern == PeerPattern::matrix)
    return lookup(subject.parameters, "access") == "read" ? std::vector{on(column), on(row)}
                                                          : std::vector{on(row), on(column)};
  std::vector all{on(column)};
  for (unsigned other = 0; pattern != PeerPattern::local && other < count; ++other) {
    if (other != column) all.push_back(on(other));
  }
  return all;
}

/// Throws InputError, and then adds nothing.
void add_table(const Section& section, const Table& table, std::map<std::string, int>& runs,
               Contents& contents) {
  // Of the three tables of a two-way test, the total holds the other two.
  if (std::ranges::any_of(in_order("Read1", "Read2", "Write1", "Write2"),
                          [&](auto part) { return contains(table.description, part); }))
    return;
  if (table.broken != nullptr) section.refuse(*table.broken, "this row is cut short");
  auto subject = case_of(table);
  if (table.test.empty())
    section.refuse(*table.heading, "no 'Running' or 'SUM' line names the test of this matrix");
  if (!subject)
    return add_once(
        contents.notes,
        fmt::format("nvbandwidth's {} has no counterpart, and is left out", quote(table.test)));
  const auto count = static_cast<unsigned>(table.rows.empty() ? 0 : table.rows.front().size());
  const bool square = subject->local()->pattern == PeerPattern::matrix;
  const auto is_whole = [&](const Words& row) {
    return row.size() == count &&
           std::ranges::all_of(row, [](auto& cell) { return cell == "N/A" || as_number(cell); });
  };
  if (count == 0 || table.rows.size() != (square ? count : 1) ||
      !std::ranges::all_of(table.rows, is_whole))
    section.refuse(*table.heading, fmt::format("the matrix of {} is cut short", quote(table.test)));
  const auto mebibytes = as_count(section.option({"-b", "--bufferSize"}).value_or(""));
  if (mebibytes && subject->metric == Metric::bandwidth) subject->size = {*mebibytes << 20U};
  subject->origin->source = std::to_string(runs[test_id(*subject)]++);
  for (unsigned row = 0; row < table.rows.size(); ++row) {
    for (unsigned column = 0; column < count; ++column) {
      const auto figure = as_number(table.rows[row][column]);
      if (!figure || (square && row == column)) continue;
      subject->participants = participants_of(*subject, row, column, count);
      add_figure(contents, *subject, *figure * (subject->metric == Metric::latency ? 1e-9 : 1e9));
    }
  }
  if (!section.program("nvbandwidth").empty()) return;
  contents.assumed = "nvbandwidth does not print its buffer size; its default, 512 MiB, is assumed";
  add_once(contents.notes, contents.assumed);
}

std::vector<Table> tables_in_json(const Section& section, std::vector<Gpu>& gpus) try {
  std::string text;
  for (const auto& line : section.lines) {
    text += line.text + "\n";
    line.taken = true;
  }
  // The brace before the key stands on a line of its own, which may lie in the section before.
  std::istringstream stream(text.substr(text.find('{', text.find("\"nvbandwidth\""))));
  nlohmann::json all;
  stream >> all;
  for (const auto& entry : all.value("GPU Device list", Words{}))
    gpus.push_back(read_gpu(entry.substr(entry.find(':') + 1)));
  std::vector<Table> tables;
  for (const auto& test : all.at("testcases")) {
    if (!test.contains("bandwidth_matrix")) continue;
    auto& table =
        tables.emplace_back(Table{test.at("name"), test.value("bandwidth_description", ""),
                                  test.at("bandwidth_matrix"), &section.lines.front()});
    // A two-way test appends its three matrices, and keeps the last one's description.
    const auto count = table.rows.empty() ? 0 : table.rows.front().size();
    if (contains(table.description, "Total") && table.rows.size() == 3 * count)
      table.rows.erase(table.rows.begin(), table.rows.end() - static_cast<std::ptrdiff_t>(count));
  }
  return tables;
} catch (const std::exception&) {
  section.refuse(section.lines.front(), "nvbandwidth's JSON is cut short or damaged");
}

/// From "Running NAME." or "SUM NAME 1.00"; empty for any other line.
std::string nvbandwidth_test_in(const Line& line) {
  const auto name = line.word(1);
  if (!contains(name, "_")) return {};
  if (line.word(0) == "Running" && line.words.size() == 2 && name.ends_with('.'))
    return std::string(name.substr(0, name.size() - 1));
  return line.word(0) == "SUM" && line.words.size() == 3 ? std::string(name) : "";
}

void add_matrix_row(const Line& line, std::size_t columns, Table& table) {
  const auto& last = line.words.back();
  if (table.broken == nullptr &&
      (line.words.size() != columns + 1 || (last != "N/A" && last.rfind('.') + 3 != last.size())))
    table.broken = &line;
  table.rows.emplace_back(line.words.begin() + 1, line.words.end());
}

std::vector<Table> tables_in_text(const Section& section, std::vector<Gpu>& gpus) {
  std::vector<Table> tables;
  std::string test;
  std::size_t columns = 0;
  bool in_table = false;
  for (const auto& line : section.lines) {
    const bool is_after_table = std::exchange(in_table, false);
    const bool is_row = is_after_table && as_count(line.word(0));
    if (const auto name = nvbandwidth_test_in(line); !name.empty()) {
      test = line.word(0) == "SUM" ? "" : name;
      // The lines between may be trimmed, so the sum names its matrix best.
      if (test.empty() && is_after_table &&
          (tables.back().test.empty() || !name.starts_with(tables.back().test)))
        tables.back().test = name;
    } else if (line.word(0) == "Device" && line.word(1) == fmt::format("{}:", gpus.size())) {
      gpus.push_back(read_gpu(std::string(line.value())));
    } else if (line.text.ends_with("(GB/s)") || line.text.ends_with("(ns)")) {
      tables.push_back({test, line.text, {}, &line});
      in_table = true;
      columns = 0;
    } else if (is_row) {
      in_table = line.taken = true;
      if (columns > 0) add_matrix_row(line, columns, tables.back());
      if (columns == 0) columns = line.words.size();
    }
  }
  return tables;
}

template <auto FindTables>
Contents read_nvbandwidth(const Section& section) {
  Contents contents;

  std::map<std::string, int> runs;
  Words refusals;
  for (const auto& table : FindTables(section, contents.host().gpus.own())) {
    try {
      add_table(section, table, runs, contents);
    } catch (const InputError& error) {
      refusals.emplace_back(error.what());
    }
  }
  if (contents.measurements.empty() && !refusals.empty()) throw InputError(refusals.front());
  if (contents.measurements.empty())
    section.refuse(section.lines.front(),
                   "this run of nvbandwidth has no matrix that gpupath reads");
  for (const auto& each : refusals) contents.notes.push_back(each + "; that matrix is left out");
  return contents;
}

Cue nvbandwidth_cue(const Line& line) {
  if (line.text.starts_with("nvbandwidth Version")) return Cue::title;
  const bool is_own = !nvbandwidth_test_in(line).empty() ||
                      (line.has("(row)") && line.has("(column)")) ||
                      (line.word(0) == "Device" && line.has(" (0000"));
  return is_own && !line.has("\"") ? Cue::part : Cue::none;
}

}  // namespace

ToolReader nvbandwidth() {
  return {"nvbandwidth", nvbandwidth_cue, read_nvbandwidth<tables_in_text>};
}

ToolReader nvbandwidth_json() {
  const auto cue = [](const Line& line) {
    return line.has("\"nvbandwidth\" :") || line.has("\"nvbandwidth\":") ? Cue::title : Cue::none;
  };
  return {"nvbandwidth", cue, read_nvbandwidth<tables_in_json>};
}

}  // namespace gpupath::readers
