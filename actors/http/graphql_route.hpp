#pragma once

#include "actors/http/graphql_runs.hpp"
#include "actors/http/responses.hpp"

namespace dovetail::http {

/// Answers GraphQL by POST, and queries also by GET.
void serve_graphql(call from, graphql_runs& runs, instant now);

}  // namespace dovetail::http
