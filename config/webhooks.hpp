#pragma once

#include "config/settings.hpp"
#include "config/toml_section.hpp"

namespace dovetail::config {

inline constexpr std::size_t webhooks_max = 32;

/// It opens none of the files that they name, which only `dovetail run` needs. `folder` is the
/// configuration file's.
std::vector<webhook_settings> read_webhooks(const std::vector<toml_section>& sections,
                                            const std::filesystem::path& folder);

}  // namespace dovetail::config
