#pragma once

#include "messages/graphql/operation.hpp"

namespace dovetail::graphql {

/// Parses a client's JSON within the limits. Throws `error`.
json parse_json(std::string_view text);

/// Checks `{query, variables, operationName}` against the schema. Throws `error`.
operation prepare(const json& request);

}  // namespace dovetail::graphql
