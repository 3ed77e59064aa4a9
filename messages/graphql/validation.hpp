#pragma once

#include "messages/graphql/types.hpp"

namespace dovetail::graphql {

/// Applies the specification's validation rules to every definition, and throws an `error` for the
/// first that is broken. Whether fields under one key can merge is `checked_document`'s to check.
void validate(const type_system& schema, const document& query);

}  // namespace dovetail::graphql
