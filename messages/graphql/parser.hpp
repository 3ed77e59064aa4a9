#pragma once

#include "messages/graphql/error.hpp"
#include "messages/graphql/syntax.hpp"

namespace dovetail::graphql {

/// Parses operations and fragments. Throws `error`, with a line and column for bad syntax.
document parse(std::string_view text);

}  // namespace dovetail::graphql
