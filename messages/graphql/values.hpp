#pragma once

// Input coercion: literals and variables become JSON in the shape of their type.

#include "messages/graphql/error.hpp"
#include "messages/graphql/types.hpp"

namespace dovetail::graphql {

/// Whether a literal that is neither null nor a variable has the right form for `type`. Custom
/// scalars take any, and are read when the operation runs.
bool literal_suits(const literal& value, const named_type& type);

/// The variables of one valid operation.
class variable_values {
public:
  /// Throws `error` if one in `given` has the wrong type or a required one is missing.
  variable_values(const type_system& schema, const definition& operation, const json& given);

  /// An object of the arguments. One that is set to an absent variable is left out, and a lone
  /// value given for a list becomes a list.
  json arguments(const literal& written, const std::vector<member_type>& members);

  /// Roughly the memory of all the arguments given out.
  std::size_t size_bytes() const { return substituted_ * bytes_per_value; }

private:
  static constexpr std::size_t bytes_per_value = 128;

  json from_json(const json& value, type_ref type);
  json object_from_json(const json& value, const named_type& type);
  json from_literal(const literal& value, type_ref type);
  void count(const json& value);
  [[noreturn]] void fail(const std::string& message) const;

  const type_system& schema_;
  std::map<std::string, json, std::less<>> values_;
  std::size_t substituted_ = 0;
  error_path path_;
};

}  // namespace dovetail::graphql
