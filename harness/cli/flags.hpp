// What the commands share to declare their flags. CLI11 is slow to compile, so few files include
// this.
#pragma once

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/options.hpp"

namespace gpupath::cli {

constexpr const char* version_help = "Name the libraries that it was built with, and that it finds";

/// An option whose text goes through `take`, with the flag named in any error.
inline CLI::Option* add_option(CLI::App& app, const std::string& flags,
                               const std::string& value_name, const std::string& help,
                               std::function<void(const std::string&)> take) {
  const auto checked = [take = std::move(take),
                        flag = split(flags, ',').front()](const std::string& text) {
    try {
      take(text);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", flag, error.what()));
    }
  };
  return app.add_option_function<std::string>(flags, checked, help)->type_name(value_name);
}

template <typename Target>
auto store_in(Target& target) {
  return [&target](const std::string& text) {
    if (text.empty()) throw InputError("the value is empty");
    target = text;
  };
}

template <Named Enum, typename Target>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, const std::string& help,
                        Target& target) {
  return add_option(
      app, flag, join(all_names<Enum>(), "|"), help,
      [&target](const std::string& text) { target = parse_name<Enum>("value", text); });
}

inline void add_bind(CLI::App& app, plan::BindPolicy& bind) {
  add_choice<plan::BindPolicy>(app, "--bind", "inherit keeps the launcher's binding", bind);
}

// Each is defined in the file of its tool's arguments, and adds a command for each of its programs.
void add_osu_commands(CLI::App& app, Options& chosen);
void add_nccl_tests_commands(CLI::App& app, Options& chosen);

/// A flag of the other tool that gpupath takes only at the value that changes nothing; with no
/// such value, never.
inline void add_unsupported(CLI::App& app, const std::string& flags,
                            const std::string& neutral = {}) {
  add_option(app, flags, "", "",
             [=](const std::string& text) {
               if (neutral.empty() || text != neutral)
                 throw InputError("gpupath does not support this flag" +
                                  (neutral.empty() ? "" : ", other than at " + neutral));
             })
      ->expected(neutral.empty() ? 0 : 1, 1)
      ->group("");
}

}  // namespace gpupath::cli
