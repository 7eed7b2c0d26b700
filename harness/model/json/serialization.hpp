// Shared types as JSON text, for the results directory and for messages between processes.
#pragma once

#include <string>
#include <string_view>

namespace gpupath {

/// On one line. Defined for the types listed at the end of message_fields.hpp.
template <typename Record>
std::string encode(const Record& record);

/// Ignores fields that it does not know. Throws InputError.
template <typename Record>
Record decode(std::string_view text);

}  // namespace gpupath
