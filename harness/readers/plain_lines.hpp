// Text as people paste it, made plain.
#pragma once

#include <functional>

#include "readers/section.hpp"

namespace gpupath::readers {

/// Without colours, Markdown, quoting, arrows, times, prompts, and the prefixes of launchers and
/// parallel shells. Lines of NCCL's log, which come between any others, go to `take_nccl_line`.
std::vector<Line> plain_lines(
    std::string_view text,
    const std::function<void(std::size_t number, std::string_view)>& take_nccl_line);

}  // namespace gpupath::readers
