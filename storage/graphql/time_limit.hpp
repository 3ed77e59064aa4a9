#pragma once

#include "messages/graphql/error.hpp"
#include "storage/read/reader/deadline.hpp"
#include "storage/read/reader/reader.hpp"

namespace dovetail::graphql {

error out_of_time();

/// Runs `read`, interrupting its SQL when `limit` passes. Whatever goes wrong in the store is
/// thrown as an `error`.
void read_within(query::reader& source, const query::deadline& limit,
                 const std::function<void()>& read);

}  // namespace dovetail::graphql
