#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "readers/readers.hpp"

namespace gpupath::readers {
namespace {

struct Table {
  std::string test;
  std::string description;
  std::vector<Words> rows;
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
std::optional<Case> case_of(const Table& table, const std::string& source) {
  const auto& test = table.test;
  const auto starts = [&](std::string_view first, std::string_view second) {
    return test.starts_with(first) || test.starts_with(second);
  };
  Case subject;
  subject.size = {512U << 20U};
  auto& settings = subject.parameters = {{"engine", test.ends_with("_sm") ? "sm" : "ce"}};
  subject.origin = {Tool::nvbandwidth, source};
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
  const auto on = [](unsigned gpu) { return Participant{"local", 0, gpu}; };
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

void add_table(const Paste& paste, const Table& table, std::string& source,
               ImportedResults& imported) {
  // Of the three tables of a two-way test, the total holds the other two.
  if (contains(table.description, "Read1") || contains(table.description, "Read2") ||
      contains(table.description, "Write1") || contains(table.description, "Write2"))
    return;
  auto subject = case_of(table, source);
  if (!subject)
    return add_once(
        imported.notes,
        fmt::format("nvbandwidth's {} has no counterpart, and is left out", quote(table.test)));
  const auto count = static_cast<unsigned>(table.rows.empty() ? 0 : table.rows.front().size());
  const bool square = subject->local()->pattern == PeerPattern::matrix;
  if (count == 0 || table.rows.size() != (square ? count : 1) ||
      std::ranges::any_of(table.rows, [&](auto& row) { return row.size() != count; })) {
    throw InputError(
        fmt::format("{}: the matrix of {} is cut short", printable(paste.file), quote(table.test)));
  }
  subject->participants = participants_of(*subject, 0, square ? 1 : 0, count);
  const auto same = [&](const Measurement& each) {
    return case_id(each.subject) == case_id(*subject);
  };
  if (std::ranges::any_of(imported.measurements, same))
    subject->origin->source = source = new_source(paste, imported);
  for (unsigned row = 0; row < table.rows.size(); ++row) {
    for (unsigned column = 0; column < count; ++column) {
      const auto& cell = table.rows[row][column];
      if (cell == "N/A" || (square && row == column)) continue;
      const auto figure = as_number(cell);
      if (!figure)
        throw InputError(fmt::format("{}: {} in {} is not a figure", printable(paste.file),
                                     quote(cell), quote(table.test)));
      subject->participants = participants_of(*subject, row, column, count);
      add_figure(imported, *subject, *figure * (subject->metric == Metric::latency ? 1e-9 : 1e9));
    }
  }
  add_once(imported.notes,
           "nvbandwidth does not print its buffer size; its default, 512 MiB, is assumed");
}

std::vector<Table> tables_in_json(const Paste& paste, ImportedResults& imported) try {
  std::string text;
  for (const auto& line : paste.lines) text += line.text + "\n";
  const auto start = text.rfind('{', text.find("\"nvbandwidth\""));
  const auto all =
      nlohmann::json::parse(text.substr(start, text.rfind('}') - start + 1)).at("nvbandwidth");
  imported.gpus.clear();
  for (const auto& entry : all.value("GPU Device list", Words{}))
    imported.gpus.push_back(read_gpu(entry.substr(entry.find(':') + 1)));
  std::vector<Table> tables;
  for (const auto& test : all.at("testcases")) {
    if (!test.contains("bandwidth_matrix")) continue;
    auto& table = tables.emplace_back(Table{
        test.at("name"), test.value("bandwidth_description", ""), test.at("bandwidth_matrix")});
    // A two-way test appends its three matrices, and keeps the last one's description.
    const auto count = table.rows.empty() ? 0 : table.rows.front().size();
    if (contains(table.description, "Total") && table.rows.size() == 3 * count)
      table.rows.erase(table.rows.begin(), table.rows.end() - static_cast<std::ptrdiff_t>(count));
  }
  return tables;
} catch (const std::exception&) {
  throw InputError(
      fmt::format("{}: nvbandwidth's JSON is cut short or damaged", printable(paste.file)));
}

std::vector<Table> tables_in_text(const Paste& paste, ImportedResults& imported) {
  std::vector<Table> tables;
  std::string test;
  std::size_t columns = 0;
  bool in_table = false;
  for (const auto& line : paste.lines) {
    const auto& words = line.words;
    if (words.size() > 2 && words[0] == "Device" &&
        words[1] == fmt::format("{}:", imported.gpus.size())) {
      imported.gpus.push_back(read_gpu(line.text.substr(line.text.find(':') + 1)));
    } else if (words.size() == 2 && words[0] == "Running" && contains(words[1], "_") &&
               words[1].ends_with('.')) {
      test = words[1].substr(0, words[1].size() - 1);
      in_table = false;
    } else if (!test.empty() && (line.text.ends_with("(GB/s)") || line.text.ends_with("(ns)"))) {
      tables.push_back({test, line.text, {}});
      in_table = true;
      columns = 0;
    } else if (words[0] == "SUM" || line.text.starts_with('#')) {
      in_table = false;
    } else if (in_table && as_number(words[0])) {
      if (columns == 0) {
        columns = words.size();
        continue;
      }
      const auto& last = words.back();
      if (words.size() != columns + 1 || (last != "N/A" && last.rfind('.') + 3 != last.size()))
        paste.refuse(line, "this row is cut short");
      tables.back().rows.emplace_back(words.begin() + 1, words.end());
    }
  }
  return tables;
}

}  // namespace

bool read_nvbandwidth(const Paste& paste, ImportedResults& imported) {
  const auto tables = paste.has("\"nvbandwidth\"") ? tables_in_json(paste, imported)
                                                   : tables_in_text(paste, imported);
  auto source = new_source(paste, imported);
  for (const auto& table : tables) add_table(paste, table, source, imported);
  return !tables.empty();
}

}  // namespace gpupath::readers
