#pragma once

#include "config/settings.hpp"

namespace dovetail::config {

/// Changes whatever the TOML file at `path` sets.
void apply_file(const std::filesystem::path& path, settings& result);

}  // namespace dovetail::config
