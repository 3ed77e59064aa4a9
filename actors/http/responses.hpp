#pragma once

#include "actors/net/port.hpp"
#include "messages/graphql/error.hpp"

namespace dovetail::http {

using net::request;
using net::response;

/// Every refusal has GraphQL's shape, so that any client can show it.
inline response refusal(unsigned status, const char* code, const std::string& message) {
  return {status, graphql::error{code, message}.response()};
}

}  // namespace dovetail::http
