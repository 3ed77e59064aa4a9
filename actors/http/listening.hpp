#pragma once

#include "actors/net/listener.hpp"
#include "config/settings.hpp"

namespace dovetail::http {

/// How the listener that `http_actor` serves is set up.
net::listener_options listening_on(const config::endpoint& address, std::size_t connections);

}  // namespace dovetail::http
