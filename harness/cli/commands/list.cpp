#include <fmt/format.h>

#include <iostream>

#include "cli/commands/commands.hpp"
#include "cli/installation.hpp"
#include "report/document/document.hpp"
#include "topology/sysfs.hpp"

namespace gpupath::cli {
namespace {

/// The first sentence of its first comment.
std::string purpose_of(const std::filesystem::path& file) {
  std::string comment;
  for (const auto& line : split(read_text_file(file, "file", Bytes{1U << 20U}), '\n')) {
    if (line.starts_with("#!")) continue;
    if (!line.starts_with("# ")) break;
    comment += line.substr(2) + " ";
  }
  const auto end = std::min(comment.find(". "), comment.find("? "));
  return comment.substr(0, end == std::string::npos ? end : end + 1);
}

}  // namespace

ExitStatus execute(const ListOptions& /*options*/) {
  report::Document document;
  for (const std::string kind : {"configs", "job-scripts"}) {
    const auto directory = data_directory() / kind;
    report::TextTable table;
    for (const auto& file : topology::entries_of(directory))
      table.add_row({{"name", (kind == "configs" ? file.stem() : file.filename()).string()},
                     {"purpose", purpose_of(file)}});
    if (table.rows() == 0)
      throw EnvironmentError(
          fmt::format("{} is missing; install gpupath again", quote(directory.string())));
    const auto title = "In " + directory.string();
    document.add(document.blocks.empty() ? report::Block(report::Title{title})
                                         : report::Block(report::Heading{title}));
    document.add(std::move(table));
  }
  report::write_text(std::cout, document, {});
  return ExitStatus::fine;
}

}  // namespace gpupath::cli
