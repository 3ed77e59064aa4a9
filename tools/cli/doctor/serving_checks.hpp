#pragma once

#include "config/settings.hpp"
#include "tools/cli/doctor/finding.hpp"

namespace dovetail::cli {

/// Whether the servers would shut out clients that they are meant for, or let in strangers.
void check_serving(const config::settings& settings, findings& found);

}  // namespace dovetail::cli
