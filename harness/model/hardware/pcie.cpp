#include "model/hardware/pcie.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace gpupath {
namespace {

constexpr std::array gigatransfers_by_generation{2.5, 5.0, 8.0, 16.0, 32.0, 64.0, 128.0};

}  // namespace

Bandwidth PcieLink::rate() const {
  const auto index = std::clamp<std::size_t>(generation, 1, gigatransfers_by_generation.size()) - 1;
  const double coding = generation < 3 ? 8.0 / 10 : generation < 6 ? 128.0 / 130 : 242.0 / 256;
  return {gigatransfers_by_generation.at(index) * 1e9 * coding / 8 * width};
}

std::optional<PcieLink> pcie_link(double gigatransfers, unsigned width) {
  const auto* found = std::ranges::find(gigatransfers_by_generation, gigatransfers);
  if (found == gigatransfers_by_generation.end() || width == 0 || width > 32) return std::nullopt;
  return PcieLink{static_cast<unsigned>(found - gigatransfers_by_generation.begin()) + 1, width};
}

std::string name_of(PcieLink link) {
  return fmt::format("Gen{} x{}", link.generation, link.width);
}

}  // namespace gpupath
