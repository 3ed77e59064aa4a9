#pragma once

#include "actors/net/listener.hpp"
#include "config/settings.hpp"

namespace dovetail::http {

inline constexpr const char* payments_path = "/v1/payments";

/// How the listener that `http_actor` serves is set up.
net::listener_options listening_on(const config::settings& settings, std::size_t connections);

}  // namespace dovetail::http
