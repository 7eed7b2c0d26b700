#include "cli/sides.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "store/results_directory.hpp"

namespace gpupath::cli {
namespace {

using Paths = std::set<std::filesystem::path>;

/// A run that is named twice counts once, since it is no more evidence for that.
void find_runs(const std::filesystem::path& directory, int depth, Paths& runs) {
  std::error_code error;
  if (exists(directory / "run.json", error)) {
    runs.insert(weakly_canonical(directory, error));
  } else if (depth > 0) {
    for (const auto& entry : std::filesystem::directory_iterator(directory, error))
      find_runs(entry.path(), depth - 1, runs);
  }
}

Paths runs_in(const std::string& argument) {
  Paths runs;
  std::error_code error;
  for (const auto& word :
       std::filesystem::exists(argument, error) ? Words{argument} : split(argument, ',')) {
    Paths found;
    if (!word.empty()) find_runs(word, 2, found);
    if (found.empty()) {
      throw InputError(fmt::format(
          "{} {}", quote(word),
          !std::filesystem::exists(word, error) ? "does not exist; name a results directory"
          : std::filesystem::is_directory(word, error)
              ? "is not a results directory, and holds none: there is no run.json"
              : "is a file, not a results directory; 'gpupath import' makes one from other tools' "
                "output"));
    }
    runs.merge(found);
  }
  return runs;
}

}  // namespace

std::vector<compare::Side> read_sides(const Words& arguments) {
  std::vector<compare::Side> sides;
  for (const auto& argument : arguments) {
    auto& side = sides.emplace_back(
        compare::Side{argument.substr(0, argument.find_last_not_of('/') + 1), {}});
    for (const auto& directory : runs_in(argument))
      side.runs.push_back(analysis::summarize(store::read_run(directory)));
  }
  return sides;
}

void keep_common_turns(std::vector<compare::Side>& sides) {
  const auto turn_of = [](const analysis::Summary& run) {
    return std::filesystem::path(run.directory).filename();
  };
  std::map<std::filesystem::path, std::size_t> counts;
  for (const auto& side : sides) {
    for (const auto& run : side.runs) counts[turn_of(run)] += run.complete ? 1 : 0;
  }
  for (auto& side : sides) {
    std::erase_if(side.runs, [&](const auto& run) { return counts[turn_of(run)] != sides.size(); });
    if (side.runs.empty() || sides.size() < 2)
      throw InputError(
          "--paired needs two sides with complete runs of the same names, such as DIR/A and DIR/B "
          "of 'gpupath ab'");
  }
}

}  // namespace gpupath::cli
