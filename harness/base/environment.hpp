// Environment variables as a value, so that logic never reads the process's own.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace gpupath {

using Environment = std::map<std::string, std::string, std::less<>>;

Environment process_environment();

std::optional<std::string> lookup(const Environment& environment, std::string_view name);

}  // namespace gpupath
