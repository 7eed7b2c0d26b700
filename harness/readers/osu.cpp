#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "readers/readers.hpp"

namespace gpupath::readers {
namespace {

/// Empty for a test that gpupath has no counterpart of.
std::string benchmark_of(const std::string& title) {
  const auto test = title.substr(title.find(' ', title.find("MPI")) + 1);
  if (test.starts_with("Bi-Directional Bandwidth")) return "bibw";
  if (test.starts_with("Bandwidth Test") || test.starts_with("Multiple Bandwidth")) return "bw";
  return test.starts_with("Latency Test") || test.starts_with("Multi Latency Test") ? "latency"
                                                                                    : "";
}

class OsuReader {
 public:
  OsuReader(const Paste& paste, ImportedResults& imported) : paste_(paste), imported_(imported) {}

  bool read() {
    for (const auto& line : paste_.lines) {
      if (line.text.starts_with("# OSU MPI")) {
        begin(line);
      } else if (title_ != nullptr && line.text.starts_with('#')) {
        read_heading(line);
      } else if (columns_ > 0 && as_number(line.words[0]) &&
                 (line.words.size() == 1 || as_number(line.words[1]))) {
        read_row(line);
      } else if (line.text.starts_with("Running ")) {
        columns_ = 0;
      } else if (contains(line.text, "osu_")) {
        command_ = &line;
      }
    }
    finish();
    return title_ != nullptr;
  }

 private:
  void finish() const {
    if (title_ != nullptr && !last_size_)
      paste_.refuse(*title_, "this OSU test has no rows; it failed, or the text is cut short");
  }

  void set_memory(const std::string& letters) {
    subject_.messages()->memory = parse_memory_pair(letters);
    subject_.origin->names_memory = true;
  }

  void begin(const Line& line) {
    finish();
    const auto benchmark = benchmark_of(line.text);
    if (benchmark.empty())
      paste_.refuse(
          line, fmt::format("{} is not osu_bw, osu_bibw, osu_latency, osu_mbw_mr or osu_multi_lat",
                            quote(line.text)));
    if (contains(line.text, "SIMULATED"))
      paste_.refuse(line, "these figures are of a simulated GPU");
    title_ = &line;
    columns_ = 0;
    last_size_.reset();
    subject_ = message_case(benchmark, Tool::osu, new_source(paste_, imported_));
    // Recent versions name the memory only on the command line; a build for hosts has no other.
    if (line.text.starts_with("# OSU MPI ") && !contains(line.text, "Multi")) set_memory("H-H");
    const auto is_letter = [](const std::string& word) {
      return word == "D" || word == "H" || word == "M";
    };
    const auto* const command = std::exchange(command_, nullptr);
    if (command != nullptr && command->words.size() > 2 &&
        std::ranges::all_of(std::span(command->words).last(2), is_letter))
      set_memory(join(std::span(command->words).last(2), "-"));
  }

  void read_heading(const Line& line) {
    if (line.text.starts_with("#bytes")) columns_ = 0;
    if (contains(line.text, "Send Buffer on")) {
      std::string letters;
      for (const auto& word : line.words) {
        if (word.size() >= 3 && word.front() == '(') letters += word[1];
      }
      if (letters.size() != 2) paste_.refuse(line, "this line is cut short");
      set_memory(letters);
    }
    if (const auto pairs = number_after(line.text, "pairs:"); pairs > 1)
      subject_.parameters["pairs"] = fmt::format("{}", *pairs);
    if (const auto window = number_after(line.text, "window size:"); window >= 1 && window != 64)
      subject_.parameters["window"] = fmt::format("{:.0f}", *window);
    if (line.words.size() < 2 || line.words[1] != "Size") return;
    if (!contains(line.text, subject_.metric == Metric::latency ? "(us)" : "MB/s"))
      paste_.refuse(line, "these columns are not the ones that this test prints");
    columns_ = contains(line.text, "Messages/s") || contains(line.text, "Validation") ? 3 : 2;
  }

  void read_row(const Line& line) {
    const auto& words = line.words;
    // OSU prints at least two decimals.
    if (words.size() < columns_ || words[1].find('.') == std::string::npos ||
        words[1].find('.') + 2 >= words[1].size())
      paste_.refuse(line, "this row is cut short");
    subject_.size = {static_cast<std::uint64_t>(*as_number(words[0]))};
    if (last_size_ >= subject_.size)
      paste_.refuse(line, "the sizes do not rise; are two runs mixed, or is a heading missing?");
    last_size_ = subject_.size;
    if (std::ranges::count(words, "Fail") > 0 && subject_.size.count > 0) {
      return imported_.measurements.push_back(
          {.subject = subject_,
           .status = Status::failed,
           .reason = {"OSU's validation failed", Cause::corrupt_data}});
    }
    add_figure(imported_, subject_,
               *as_number(words[1]) * (subject_.metric == Metric::latency ? 1e-6 : 1e6));
  }

  const Paste& paste_;
  ImportedResults& imported_;
  const Line* command_ = nullptr;
  const Line* title_ = nullptr;
  Case subject_;
  std::size_t columns_ = 0;
  std::optional<Bytes> last_size_;
};

}  // namespace

bool read_osu(const Paste& paste, ImportedResults& imported) {
  return OsuReader(paste, imported).read();
}

}  // namespace gpupath::readers
