#include <fmt/format.h>

#include <algorithm>

#include "readers/tools.hpp"

namespace gpupath::readers {
namespace {

bool is_gpu(const std::string& word) {
  return word.starts_with("GPU") && as_number(word.substr(3));
}

bool is_status(const std::string& word) {
  return is_one_of(word, in_order("OK", "CNS", "GNS", "TNS", "NS", "DR", "U"));
}

bool is_distance(const std::string& word) {
  return is_one_of(word, in_order("PIX", "PXB", "PHB", "NODE", "SYS", "SOC", "C2C")) ||
         (word.starts_with("NV") && as_number(word.substr(2)));
}

GpuMatrix read_matrix(const Section& section, std::span<const Line> lines) {
  GpuMatrix matrix;
  const auto& heading = lines.front().words;
  matrix.devices.assign(heading.begin(), std::ranges::find(heading, "CPU"));
  matrix.gpus = static_cast<std::size_t>(std::ranges::find_if_not(matrix.devices, is_gpu) -
                                         matrix.devices.begin());
  for (std::size_t gpu = 0; gpu < matrix.gpus; ++gpu) {
    if (gpu + 1 == lines.size() || lines[gpu + 1].words[0] != matrix.devices[gpu])
      section.refuse(lines[gpu], fmt::format("the row of {} is missing; the matrix is cut short",
                                             matrix.devices[gpu]));
    const auto& line = lines[gpu + 1];
    line.taken = true;
    auto& row = matrix.cells.emplace_back(line.words.begin() + 1, line.words.end());
    if (contains(lines.front().text, "GPU NUMA ID") && row.size() == matrix.devices.size() + 3 &&
        as_number(row.back()))
      matrix.has_gpu_numa_nodes = true;
    row.resize(matrix.devices.size());
    for (std::size_t column = 0; column < row.size(); ++column) {
      auto& word = row[column];
      if (column == gpu ? word != "X" : !is_status(word) && !is_distance(word))
        section.refuse(line, "this row is cut short, or does not fit the heading");
      matrix.of_peer_access = matrix.of_peer_access || is_status(word);
      if (word == "SOC") word = "SYS";
    }
  }
  return matrix;
}

Cue gpu_matrix_cue(const Line& line) {
  const auto second = line.word(1);
  return line.word(0) == "GPU0" && (second == "GPU1" || second == "CPU" || second == "NIC0" ||
                                    second.starts_with("mlx"))
             ? Cue::title
             : Cue::none;
}

Contents read_gpu_matrix(const Section& section) {
  const auto heading = std::ranges::find(section.lines, Cue::title, gpu_matrix_cue);
  Contents contents;
  const auto& matrix =
      contents.pasted.matrices.emplace_back(read_matrix(section, {heading, section.lines.end()}));
  contents.summary = matrix.of_peer_access
                         ? "peer access between " + counted(matrix.gpus, "GPU")
                         : fmt::format("the distances of {} and {}", counted(matrix.gpus, "GPU"),
                                       counted(matrix.devices.size() - matrix.gpus, "NIC"));
  return contents;
}

}  // namespace

ToolReader gpu_matrix() {
  return {"nvidia-smi topo", gpu_matrix_cue, read_gpu_matrix};
}

}  // namespace gpupath::readers
