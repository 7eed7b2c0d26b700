#include "config/config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "config/assignment.hpp"
#include "config/test_entry.hpp"

namespace gpupath::config {
namespace {

bool is_variable_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  });
}

Environment read_variables(const Value& map) {
  if (map.kind != Value::Kind::map) map.refuse("env must be a map, as in {UCX_MAX_RNDV_RAILS: 1}");
  Environment env;
  for (const auto& [key, value] : map.entries) {
    if (!is_variable_name(key.text)) {
      key.refuse(fmt::format("{} is not a variable name; write NAME: value", quote(key.text)));
    }
    if (lowercase(key.text).starts_with("ucx_") &&
        std::ranges::any_of(key.text, [](unsigned char letter) { return std::islower(letter); })) {
      key.refuse(fmt::format("UCX ignores {}; write it in capitals", quote(key.text)));
    }
    if (key.text == "CUDA_VISIBLE_DEVICES" || key.text == "OMPI_MCA_pml") {
      key.refuse(
          fmt::format("a transport cannot set {}: gpupath chooses the GPUs and the PML", key.text));
    }
    env[key.text] = value.scalar();
  }
  return env;
}

Transport read_transport(const Entry& entry) {
  const auto& name = entry.key.text;
  if (name.empty() || !std::ranges::all_of(name, [](unsigned char letter) {
        return std::isprint(letter) != 0 && letter != '/';
      })) {
    entry.key.refuse("a transport's name is part of case ids; keep to ASCII, without '/'");
  }
  const auto paths = all_names<RequestedPath>();
  const bool named_for_path = std::ranges::find(paths, lowercase(name)) != paths.end();
  const auto parse_path = [](auto& word) { return parse_name<RequestedPath>("path", word); };
  Transport transport{name, named_for_path ? parse_path(name) : RequestedPath::automatic, {}};
  if (entry.value.kind == Value::Kind::empty && named_for_path) return transport;

  entry.value.require_map("a transport", {"path", "env"});
  if (const auto* path = entry.value.find("path")) {
    const auto chosen = path->parse(parse_path);
    // Results are labelled by the name, which must not pass one path off as another.
    if (named_for_path && chosen != transport.path) {
      path->refuse(fmt::format("a transport named {} must have that path; give it another name",
                               quote(name)));
    }
    transport.path = chosen;
  }
  if (const auto* env = entry.value.find("env")) transport.env = read_variables(*env);
  return transport;
}

TestContext read_context(const Value& document, std::span<const BenchmarkSpec> benchmarks) {
  TestContext context{benchmarks, {}, {}};
  if (const auto* sampling = document.find("sampling"))
    context.sampling = read_sampling(*sampling, {});
  if (const auto* transports = document.find("transports")) {
    if (transports->kind != Value::Kind::map) {
      transports->refuse(
          "transports must map names to settings, as in {gdr: {path: gdr}}; to choose among the "
          "built-in ones, put 'transport: [gdr, staged]' in a test");
    }
    for (const auto& entry : transports->entries) context.defined.push_back(read_transport(entry));
  }
  return context;
}

}  // namespace

Config load(const Source& source, std::span<const BenchmarkSpec> benchmarks) {
  const Words top_keys{"name", "repeats", "sampling", "timeout", "transports", "tests"};
  constexpr auto needs_tests = "a config needs 'tests', as in: tests: [{benchmark: bw}]";
  auto document = parse_yaml(source.text, source.file);
  if (document.kind == Value::Kind::empty) document.refuse(needs_tests);
  document.require_map("a config", top_keys);
  for (const auto& each : source.assignments) assign(document, each, top_keys, benchmarks);

  Config config;
  const auto* name = document.find("name");
  config.name =
      name != nullptr ? name->scalar() : std::filesystem::path(source.file).stem().string();
  if (const auto* repeats = document.find("repeats")) {
    config.repeats = repeats->parse([](auto& text) { return parse_count(text, 1, 1000); });
  }
  if (const auto* timeout = document.find("timeout"))
    config.timeout = timeout->parse(parse_duration);

  const auto context = read_context(document, benchmarks);
  const auto* tests = document.find("tests");
  if (tests == nullptr) document.refuse(needs_tests);
  for (const auto& entry : tests->as_list()) {
    for (auto& test : read_test_entry(entry, context)) config.tests.push_back(std::move(test));
  }
  if (source.transport) {
    const Value flag{Value::Kind::scalar, "--transport", *source.transport};
    const auto only = flag.parse([&](auto& word) { return find_transport(word, context.defined); });
    for (auto& test : config.tests) {
      if (test.benchmark.layout == Layout::pair) test.transports = {only};
    }
  }
  return config;
}

}  // namespace gpupath::config
