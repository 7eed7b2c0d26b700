#include "config/secrets.hpp"

#include "config/overrides.hpp"
#include "fabric/variables.hpp"

namespace gpupath::config {
namespace {

/// Whether `path` leads through a transport's `env`, or a host's, to a variable that is hidden.
bool is_secret(const Words& path) {
  const std::size_t env = path.size() > 2 && lowercase(path[2]) == "hosts" ? 4 : 2;
  return path.size() > env + 1 && lowercase(path[0]) == "transports" &&
         lowercase(path[env]) == "env" && !fabric::is_recordable(path[env + 1]);
}

/// Returns whether it hid any.
bool hide_secrets(Value& value, const Words& path) {
  bool any = value.kind == Value::Kind::scalar && is_secret(path);
  if (any) value.text = fabric::hidden_value;
  for (auto& item : value.items) any |= hide_secrets(item, path);
  for (auto& entry : value.entries) {
    auto below = path;
    below.push_back(entry.key.text);
    any |= hide_secrets(entry.value, below);
  }
  return any;
}

}  // namespace

Source without_secrets(Source source) {
  if (auto document = parse_yaml(source.text, source.file); hide_secrets(document, {}))
    source.text = write_yaml(document) + "\n";
  for (auto& assignment : source.assignments) {
    const auto equals = assignment.find('=');
    auto value = parse_yaml_argument(assignment.substr(equals + 1), "--set");
    if (hide_secrets(value, split_path(assignment.substr(0, equals))))
      assignment.replace(equals + 1, std::string::npos, write_yaml(value, true));
  }
  return source;
}

}  // namespace gpupath::config
