#include "messages/graphql/types.hpp"

namespace dovetail::graphql {

named_type enum_type(std::string name, const std::vector<std::string_view>& values,
                     std::string description) {
  named_type type{named_type::form::enumeration, std::move(name), {}, std::move(description)};
  for (const auto value : values) type.members.push_back({std::string{value}});
  return type;
}

type_system::type_system() {
  for (const auto* name : {"Boolean", "Float", "Int", "String"}) {
    add(named_type{named_type::form::scalar, name});
  }
  const std::vector<std::string_view> selections{"FIELD", "FRAGMENT_SPREAD", "INLINE_FRAGMENT"};
  add(directive_type{"include", selections, {{"if", "Boolean!"}}, "Keeps this only if true."});
  add(directive_type{"skip", selections, {{"if", "Boolean!"}}, "Leaves this out if true."});
  add_introspection();
}

void type_system::add_introspection() {
  const auto object = [this](const char* name, std::vector<member_type> fields) {
    add(named_type{named_type::form::object, name, std::move(fields)});
  };
  const auto listing = [](const char* name, const char* type) {
    return member_type{name, type, {}, {{"includeDeprecated", "Boolean", {}, {}, "false"}}};
  };
  const member_type name{"name", "String!"};
  const member_type description{"description", "String"};
  const member_type type{"type", "__Type!"};
  const member_type deprecated{"isDeprecated", "Boolean!"};
  const member_type reason{"deprecationReason", "String"};
  const auto arguments = listing("args", "[__InputValue!]!");
  // clang-format off
  object("__Schema", {description, {"types", "[__Type!]!"}, {"queryType", "__Type!"},
                      {"mutationType", "__Type"}, {"subscriptionType", "__Type"},
                      {"directives", "[__Directive!]!"}});
  object("__Type", {{"kind", "__TypeKind!"}, {"name", "String"}, description,
                    {"specifiedByURL", "String"}, listing("fields", "[__Field!]"),
                    {"interfaces", "[__Type!]"}, {"possibleTypes", "[__Type!]"},
                    listing("enumValues", "[__EnumValue!]"),
                    listing("inputFields", "[__InputValue!]"), {"ofType", "__Type"},
                    {"isOneOf", "Boolean"}});
  object("__Field", {name, description, arguments, type, deprecated, reason});
  object("__InputValue", {name, description, type, {"defaultValue", "String"}, deprecated, reason});
  object("__EnumValue", {name, description, deprecated, reason});
  object("__Directive", {name, description, {"isRepeatable", "Boolean!"},
                         {"locations", "[__DirectiveLocation!]!"}, arguments});
  add(enum_type("__TypeKind", {"SCALAR", "OBJECT", "INTERFACE", "UNION", "ENUM", "INPUT_OBJECT",
                               "LIST", "NON_NULL"}));
  add(enum_type("__DirectiveLocation",
                {"QUERY", "MUTATION", "SUBSCRIPTION", "FIELD", "FRAGMENT_DEFINITION",
                 "FRAGMENT_SPREAD", "INLINE_FRAGMENT", "VARIABLE_DEFINITION", "SCHEMA", "SCALAR",
                 "OBJECT", "FIELD_DEFINITION", "ARGUMENT_DEFINITION", "INTERFACE", "UNION", "ENUM",
                 "ENUM_VALUE", "INPUT_OBJECT", "INPUT_FIELD_DEFINITION"}));
  implicit_fields_ = {{"__typename", "String!"}, {"__schema", "__Schema!"},
                      {"__type", "__Type", {}, {name}}};
  // clang-format on
}

void type_system::add(named_type type) {
  auto name = type.name;
  types_.emplace(std::move(name), std::move(type));
}

const named_type* type_system::find(std::string_view name) const {
  const auto found = types_.find(name);
  return found == types_.end() ? nullptr : &found->second;
}

const named_type& type_system::root(definition_kind operation) const {
  if (operation == definition_kind::query) return *find("query_root");
  return *find(operation == definition_kind::mutation ? "mutation_root" : "subscription_root");
}

const member_type* type_system::field(const named_type& parent, std::string_view name) const {
  if (!name.starts_with("__")) return find_member(parent.members, name);
  const bool allowed = name == "__typename" || &parent == &root(definition_kind::query);
  return allowed ? find_member(implicit_fields_, name) : nullptr;
}

}  // namespace dovetail::graphql
