#pragma once

#include "messages/graphql/response_object.hpp"

namespace dovetail::graphql {

/// Writes the value of `__schema` or `__type`.
void introspect(const type_system& schema, const wanted_field& root, json_text& out);

}  // namespace dovetail::graphql
