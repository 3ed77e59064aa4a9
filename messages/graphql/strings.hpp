#pragma once

#include <string>
#include <string_view>

namespace dovetail::graphql {

/// What a well-formed `"..."` stands for. Throws `error` for an escape that is no character.
std::string line_string_value(std::string_view written);

/// What a well-formed `"""..."""` stands for: its lines without their shared indentation.
std::string block_string_value(std::string_view written);

}  // namespace dovetail::graphql
