#pragma once

// Reading what a client sent. All throw `refusal`, whose text starts with Esplora's own words and
// goes on to name the cause.

#include "actors/esplora/routes.hpp"
#include "actors/net/port.hpp"
#include "messages/protocol/broadcasts.hpp"

namespace dovetail::esplora {

/// `known` lets a refusal name the network that an address belongs to.
question read_question(const route_match& match, const net::request& asked, const network& net,
                       std::span<const network> known);

shared_bytes read_transaction(const net::request& asked);
/// Its transactions and the client's cap on their fees.
msg::package_request read_package(const net::request& asked);

/// A broadcast's refusal, in the form in which Esplora passes on the node's.
refusal rpc_refusal(std::string_view method, int code, std::string_view reason);

}  // namespace dovetail::esplora
