// Reads other tools' output, as people paste it.
#pragma once

#include "readers/tools.hpp"

namespace gpupath::readers {

/// One section that was understood.
struct ReadSection {
  std::string file;
  /// Empty if the text does not say.
  std::string host;
  Contents contents;
};

/// All that some files hold.
struct ImportedResults {
  /// From topology files, or from this machine.
  std::vector<Node> nodes;
  std::vector<ReadSection> sections;
  Pasted pasted;
  /// What was left out or assumed.
  Words notes;

  [[nodiscard]] bool has_figures() const {
    return std::ranges::any_of(sections,
                               [](auto& each) { return !each.contents.measurements.empty(); });
  }
};

/// Splits the text into sections, and gives each to the reader of its tool. One that is cut short
/// or unknown becomes a note.
void read_paste(const std::string& file, std::string_view text, ImportedResults& imported);

/// Throws InputError, with the notes and the commands to run, if nothing was understood.
void require_usable(const ImportedResults& imported);

/// With the sections joined into a picture of each host. `memory` is for the figures that do not
/// name theirs.
Run as_run(ImportedResults imported, std::optional<MemoryPair> memory);

}  // namespace gpupath::readers
