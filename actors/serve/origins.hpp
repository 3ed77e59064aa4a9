#pragma once

#include <span>

#include "actors/net/port.hpp"

namespace dovetail::serve {

/// A browser lets any page send requests to any address, this machine's included, and names the
/// page's site in `Origin`. Such a request is served if that site is on this machine, is the very
/// IP address that was called, or is in `allowed`. A name that was called proves nothing, since its
/// owner can point it at any address.
///
/// Returns why the request is refused, with the line to add under `[section]`, and tells the
/// operator. Programs send no `Origin`, and are never refused.
std::optional<std::string> refuse_origin(const net::request& asked,
                                         std::span<const std::string> allowed,
                                         std::string_view section, net::server_port& port);

}  // namespace dovetail::serve
