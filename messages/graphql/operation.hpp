#pragma once

#include "messages/graphql/error.hpp"
#include "messages/graphql/types.hpp"

namespace dovetail::graphql {

/// A field to answer, with fragments, directives and variables already applied.
struct wanted_field {
  std::string key;
  const member_type* type = nullptr;
  json arguments;
  std::vector<wanted_field> children;

  const std::string& name() const { return type->name; }
  /// Null if it was not given.
  const json& argument(const char* name) const;
};

struct operation {
  definition_kind kind = definition_kind::query;
  std::vector<wanted_field> fields;
  /// Roughly its memory, which fragments and variables can make far more than its text.
  std::size_t size_bytes = 0;
};

/// Parses `query`, and checks all that does not depend on its variables. Throws `error`.
document checked_document(const type_system& schema, std::string_view query);

/// Expands the operation called `name`, or the only one, of a checked document. The result points
/// into `schema`. Throws `error`.
operation resolve_operation(const type_system& schema, const document& checked,
                            std::string_view name, const json& variables);

}  // namespace dovetail::graphql
