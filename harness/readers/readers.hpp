// Readers for other tools' output. Each takes what it recognises, and ignores other lines; each
// throws InputError for what is its own but cut short or garbled.
#pragma once

#include "model/pasted.hpp"
#include "model/records.hpp"
#include "readers/paste.hpp"

namespace gpupath::readers {

/// All that some files hold.
struct ImportedResults {
  /// From lspci, or from topology files. Figures are taken to be of the first.
  std::vector<Node> nodes;
  Pasted pasted;
  /// On the ranks 0, the sender or only host, and 1.
  std::vector<Measurement> measurements;
  /// The GPUs that nvbandwidth listed, in its order.
  std::vector<Gpu> gpus;
  /// What was left out or assumed.
  Words notes;
};

// Each is defined in the file of its name, and returns whether it found anything.
bool read_lspci(const Paste& paste, ImportedResults& imported);
bool read_nvidia_smi(const Paste& paste, ImportedResults& imported);
bool read_osu(const Paste& paste, ImportedResults& imported);
bool read_perftest(const Paste& paste, ImportedResults& imported);
bool read_nvbandwidth(const Paste& paste, ImportedResults& imported);

/// With every reader. Throws InputError if none finds anything.
void read_any(const Paste& paste, ImportedResults& imported);

/// A case of messages between the two ranks. `source` keeps the curves of different runs apart.
Case message_case(const std::string& benchmark, Tool tool, const std::string& source);

/// The file's name, with a number if an earlier curve has that name already.
std::string new_source(const Paste& paste, const ImportedResults& imported);

/// `figure` is in bytes per second, or in seconds. One that a case cannot hold becomes a note.
void add_figure(ImportedResults& imported, Case subject, double figure,
                std::vector<ObservedPath> paths = {});

/// The results as a run. `memory` is for the figures that do not name theirs.
Run as_run(ImportedResults imported, std::optional<MemoryPair> memory);

}  // namespace gpupath::readers
