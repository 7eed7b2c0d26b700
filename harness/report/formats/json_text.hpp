// How all JSON output is made.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>

namespace gpupath::report {

using Json = nlohmann::ordered_json;

/// On one line, unless it is given an indent. Bytes that are not UTF-8 are replaced.
inline std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace gpupath::report
