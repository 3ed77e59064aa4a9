#pragma once

#include "actors/http/query_desk.hpp"
#include "actors/http/responses.hpp"

namespace dovetail::http {

using responder = std::function<void(response)>;

/// Answers GraphQL by POST, queries also by GET, and CORS preflights.
void serve_graphql(std::shared_ptr<const request> asked, const responder& respond, query_desk& desk,
                   instant now);

}  // namespace dovetail::http
