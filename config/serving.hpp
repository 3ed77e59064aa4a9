#pragma once

#include "config/settings.hpp"

namespace dovetail::config {

/// Whether a run with these settings listens for HTTP or Electrum clients.
inline bool serves_clients(const settings& run) { return run.http.listen || !run.electrum.empty(); }

}  // namespace dovetail::config
