#include <fmt/format.h>

#include <algorithm>

#include "readers/readers.hpp"

namespace gpupath::readers {
namespace {

bool is_gpu(const std::string& word) {
  return word.starts_with("GPU") && as_number(word.substr(3));
}

bool is_one_of(const std::string& word, const auto& words) {
  return std::ranges::count(words, word) > 0;
}

bool is_status(const std::string& word) {
  return is_one_of(word, in_order("OK", "CNS", "GNS", "TNS", "NS", "DR", "U"));
}

bool is_distance(const std::string& word) {
  return is_one_of(word, in_order("PIX", "PXB", "PHB", "NODE", "SYS", "SOC", "C2C")) ||
         (word.starts_with("NV") && as_number(word.substr(2)));
}

GpuMatrix read_matrix(const Paste& paste, std::span<const Line> lines) {
  GpuMatrix matrix;
  const auto& heading = lines.front().words;
  matrix.devices.assign(heading.begin(), std::ranges::find(heading, "CPU"));
  matrix.gpus = static_cast<std::size_t>(std::ranges::find_if_not(matrix.devices, is_gpu) -
                                         matrix.devices.begin());
  for (std::size_t gpu = 0; gpu < matrix.gpus; ++gpu) {
    if (gpu + 1 == lines.size() || lines[gpu + 1].words[0] != matrix.devices[gpu])
      paste.refuse(lines[gpu], fmt::format("the row of {} is missing; the matrix is cut short",
                                           matrix.devices[gpu]));
    const auto& line = lines[gpu + 1];
    auto& row = matrix.cells.emplace_back(line.words.begin() + 1, line.words.end());
    if (contains(lines.front().text, "GPU NUMA ID") && row.size() == matrix.devices.size() + 3 &&
        as_number(row.back()))
      matrix.has_gpu_numa_nodes = true;
    row.resize(matrix.devices.size());
    for (std::size_t column = 0; column < row.size(); ++column) {
      auto& word = row[column];
      if (column == gpu ? word != "X" : !is_status(word) && !is_distance(word))
        paste.refuse(line, "this row is cut short, or does not fit the heading");
      matrix.of_peer_access = matrix.of_peer_access || is_status(word);
      if (word == "SOC") word = "SYS";
    }
  }
  return matrix;
}

}  // namespace

bool read_nvidia_smi(const Paste& paste, ImportedResults& imported) {
  const auto before = imported.pasted.matrices.size();
  for (std::size_t i = 0; i < paste.lines.size(); ++i) {
    const auto& words = paste.lines[i].words;
    const bool is_heading = words.size() > 1 && words[0] == "GPU0" &&
                            (words[1] == "GPU1" || words[1] == "CPU" || words[1] == "NIC0" ||
                             words[1].starts_with("mlx"));
    if (is_heading)
      imported.pasted.matrices.push_back(read_matrix(paste, std::span(paste.lines).subspan(i)));
  }
  return imported.pasted.matrices.size() > before;
}

}  // namespace gpupath::readers
