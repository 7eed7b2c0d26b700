#include "store/line_index.hpp"

#include <unistd.h>

#include <algorithm>

#include "model/json/packed_pair.hpp"
#include "model/json/serialization.hpp"

namespace gpupath::store {
namespace {

/// gpupath writes the id first. A line that another tool rewrote is decoded instead.
Fingerprint id_of(std::string_view line) {
  constexpr std::string_view start = R"({"case_id":")";
  if (line.starts_with(start)) {
    const auto id = line.substr(start.size(), line.find('"', start.size()) - start.size());
    if (!contains(id, "\\")) return fingerprint(id);
  }
  try {
    if (is_packed(line)) return fingerprint(decode<PackedPair>(line).case_id);
    return fingerprint(case_id(decode<Measurement>(line).subject));
  } catch (const std::exception&) {
    return fingerprint(line);
  }
}

std::vector<Line> find_lines(const FileDescriptor& file) {
  constexpr std::size_t longest_line = 1U << 30U;
  std::vector<Line> lines;
  std::string buffer(1U << 18U, '\0');
  std::uint64_t offset = 0;
  std::uint32_t number = 0;
  for (;;) {
    const auto count =
        ::pread(file.number(), buffer.data(), buffer.size(), static_cast<off_t>(offset));
    if (count < 0) throw InputError("cannot read measurements.jsonl: " + errno_text());
    std::string_view rest(buffer.data(), static_cast<std::size_t>(count));
    const bool at_end = rest.size() < buffer.size();
    for (auto end = rest.find('\n'); end != std::string_view::npos || (at_end && !rest.empty());
         end = rest.find('\n')) {
      const auto text = rest.substr(0, end);
      ++number;
      if (!trim(text).empty())
        lines.push_back({offset, static_cast<std::uint32_t>(text.size()), number, number,
                         end != std::string_view::npos, id_of(text)});
      offset += text.size() + 1;
      rest.remove_prefix(std::min(rest.size(), text.size() + 1));
    }
    if (at_end) return lines;
    if (rest.size() == longest_line)
      throw InputError("measurements.jsonl has a line of over 1 GiB");
    if (rest.size() == buffer.size()) buffer.resize(buffer.size() * 2);
  }
}

}  // namespace

std::vector<Line> index_by_case(const FileDescriptor& file) {
  auto lines = find_lines(file);
  std::vector<std::pair<Fingerprint, std::uint32_t>> by_id;
  by_id.reserve(lines.size());
  for (const auto& line : lines) by_id.emplace_back(line.id, by_id.size());
  std::ranges::sort(by_id);
  for (std::size_t i = 1; i < by_id.size(); ++i) {
    if (by_id[i].first == by_id[i - 1].first)
      lines[by_id[i].second].first = lines[by_id[i - 1].second].first;
  }
  if (!std::ranges::is_sorted(lines, {}, &Line::first))
    std::ranges::stable_sort(lines, {}, &Line::first);
  return lines;
}

}  // namespace gpupath::store
