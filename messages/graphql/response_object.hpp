#pragma once

#include "messages/graphql/operation.hpp"
#include "messages/json_text.hpp"

namespace dovetail::graphql {

/// Writes an object of a response. It calls `write` for the value of each field but `__typename`,
/// with the field's position.
template <typename writer>
void write_object(json_text& out, std::string_view type, const std::vector<wanted_field>& fields,
                  writer&& write) {
  out << "{";
  for (std::size_t i = 0; i < fields.size(); ++i) {
    out.next_item() << json_string{fields[i].key} << ":";
    if (fields[i].name() == "__typename") {
      out << json_string{type};
    } else {
      write(fields[i], i);
    }
  }
  out << "}";
}

}  // namespace dovetail::graphql
