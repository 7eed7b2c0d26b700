// Hides the values under `env` that are not on the allow-list, before a config is stored.
#pragma once

#include "config/config.hpp"

namespace gpupath::config {

/// A text that has no such value stays as it was written. `source` must be valid.
Source without_secrets(Source source);

}  // namespace gpupath::config
