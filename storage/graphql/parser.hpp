#pragma once

#include "storage/graphql/error.hpp"
#include "storage/graphql/language/syntax.hpp"

namespace dovetail::graphql {

/// Parses operations and fragments. Throws `error`, with a line and column for bad syntax.
document parse(std::string_view text);

}  // namespace dovetail::graphql
