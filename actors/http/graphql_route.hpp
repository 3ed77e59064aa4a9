#pragma once

#include "actors/http/query_pool.hpp"

namespace dovetail::http {

/// Answers GraphQL by POST, queries also by GET, and CORS preflights. `options` must outlive
/// `pool`.
void serve_graphql(request asked, const responder& respond, query_pool& pool,
                   const graphql::execution_options& options);

}  // namespace dovetail::http
