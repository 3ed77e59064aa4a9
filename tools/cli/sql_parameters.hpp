#pragma once

#include "storage/sql/user_query.hpp"

namespace dovetail::cli {

/// Reads each `NAME=VALUE` of `--param`. A value's form gives its type. Throws `usage_error`.
std::map<std::string, query::query_options::parameter> read_parameters(
    const std::vector<std::string>& given);

}  // namespace dovetail::cli
