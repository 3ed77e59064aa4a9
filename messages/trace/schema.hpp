// What the bytes of a trace's records mean. A trace carries its schema, so that a record keeps its
// meaning whatever becomes of the messages:
//
//   {"structs": {"block_ref": [["height", "Signed"], ["hash", "Hash"]], ...},
//    "enums": {"lane": ["tip", "heads", "tails"], ...}}
//
// A field's type is a struct, an enum or one of Signed, Unsigned, Bool, Microseconds, Text, Hash,
// Bytes4, Body and Opaque, followed by "[]" for a list or "?" if it is optional.
#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace dovetail::trace {

/// Of this program's messages.
const nlohmann::json& current_schema();

/// Files of format 1 carry none, and all have this one.
extern const std::string_view format1_schema;

}  // namespace dovetail::trace
