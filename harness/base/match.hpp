// A switch over the alternatives of a variant, which fails to compile if one is missing.
#pragma once

#include <utility>
#include <variant>

namespace gpupath {

template <typename... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};

template <typename Variant, typename... Handlers>
decltype(auto) match(Variant&& value, Handlers... handlers) {
  return std::visit(Overloaded<Handlers...>{std::move(handlers)...}, std::forward<Variant>(value));
}

}  // namespace gpupath
