#pragma once

#include "messages/graphql/types.hpp"

namespace dovetail::graphql {

/// The types that Hasura would make of the model.
const type_system& schema();

}  // namespace dovetail::graphql
