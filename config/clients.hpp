#pragma once

// Who may call Dovetail, and whose word about a client's address is believed.

#include "config/settings.hpp"
#include "config/toml_section.hpp"

namespace dovetail::config {

client_settings read_clients(const toml_section& section);
/// The section's `origins`, each spelt as a browser sends it.
std::vector<std::string> read_origins(const toml_section& section);

}  // namespace dovetail::config
