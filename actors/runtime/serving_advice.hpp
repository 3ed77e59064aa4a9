#pragma once

#include "config/settings.hpp"

namespace dovetail {

/// Why an Electrum server of these settings can serve no wallet, if that is so. `run` logs it, and
/// `doctor` reports it.
std::optional<std::string> why_no_wallet_is_served(const config::settings& settings);

}  // namespace dovetail
