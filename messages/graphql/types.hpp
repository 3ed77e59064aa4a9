#pragma once

// A GraphQL type system with objects, inputs, enums and scalars; no interfaces or unions.

#include <map>

#include "messages/graphql/syntax.hpp"

namespace dovetail::graphql {

/// A field of an object or an input, an argument, or a value of an enum.
struct member_type {
  std::string name;
  std::string type;
  std::string description;
  std::vector<member_type> arguments;
  /// The default, as GraphQL text; empty if there is none.
  std::string fallback;

  bool must_be_given() const { return type_ref{type}.required() && fallback.empty(); }
};

inline const member_type* find_member(const std::vector<member_type>& members,
                                      std::string_view name) {
  for (const auto& member : members) {
    if (member.name == name) return &member;
  }
  return nullptr;
}

struct named_type {
  enum class form { scalar, object, input, enumeration };
  form kind = form::scalar;
  std::string name;
  std::vector<member_type> members;
  std::string description;
};

struct directive_type {
  std::string name;
  std::vector<std::string_view> locations;
  std::vector<member_type> arguments;
  std::string description;
};

class type_system {
public:
  /// Starts with the standard scalars and directives and the types of introspection.
  type_system();

  void add(named_type type);
  void add(directive_type directive) { directives_.push_back(std::move(directive)); }

  const named_type* find(std::string_view name) const;
  /// The type inside the brackets of `type`, which must exist.
  const named_type& at(type_ref type) const { return *find(type.name()); }
  const named_type& root(definition_kind operation) const;
  /// Finds `__typename`, `__schema` and `__type` too.
  const member_type* field(const named_type& parent, std::string_view name) const;

  const std::map<std::string, named_type, std::less<>>& types() const { return types_; }
  const std::vector<directive_type>& directives() const { return directives_; }

private:
  void add_introspection();

  std::map<std::string, named_type, std::less<>> types_;
  std::vector<directive_type> directives_;
  std::vector<member_type> implicit_fields_;
};

/// An enum with these values.
named_type enum_type(std::string name, const std::vector<std::string_view>& values,
                     std::string description = {});

}  // namespace dovetail::graphql
