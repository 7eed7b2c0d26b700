#include "readers/tools.hpp"

namespace gpupath::readers {
namespace {

Contents read_ethtool(const Section& section) {
  Interface port{section.program("ethtool").empty() ? "an unnamed port" : section.command.back(),
                 {}};
  // The fastest of each list of modes.
  std::map<std::string, double> fastest;
  std::string list;
  bool is_up = true;
  for (const auto& line : section.lines) {
    if (line.has(":")) list = line.text.substr(0, line.text.find(':'));
    if (line.text.starts_with("Settings for ")) port.name = between(line.text, "for ", ":");
    for (const auto& word : line.words) {
      if (contains(word, "base"))
        fastest[list] = std::max(fastest[list], number_after(":" + word, ":").value_or(0));
    }
    if (const auto speed = number_after(line.text, "Speed:"); line.word(0) == "Speed:" && speed > 0)
      port.line_rate = Bandwidth{*speed * 1e6 / 8};
    line.taken = line.word(0) == "Speed:" || list == "Link detected";
    if (list != "Link detected") continue;
    is_up = line.value().starts_with("yes");
    break;
  }
  const double rated = fastest[fastest["Advertised link modes"] > 0 ? "Advertised link modes"
                                                                    : "Supported link modes"];
  if (rated > 0) port.rated = Bandwidth{rated * 1e6 / 8};
  if (!is_up) port.line_rate.reset();
  if (is_up && !port.line_rate) section.refuse(section.lines.front(), "it shows no speed");
  Contents contents;
  contents.summary =
      port.name +
      (is_up ? fmt::format(" at {:g} Gb/s", port.line_rate->gb_per_second() * 8) : " has no link") +
      (rated > 0 ? fmt::format(", of {:g} offered", rated / 1e3) : "");
  contents.host().ports = {port};
  return contents;
}

Cue ethtool_cue(const Line& line) {
  return line.text.starts_with("Settings for ") && line.words.size() == 3 ? Cue::title
         : line.text.starts_with("Supported link modes:")                 ? Cue::part
                                                                          : Cue::none;
}

}  // namespace

ToolReader ethtool() {
  return {"ethtool", ethtool_cue, read_ethtool};
}

}  // namespace gpupath::readers
