#include "messages/graphql/introspection.hpp"

namespace dovetail::graphql {
namespace {

class introspector {
public:
  introspector(const type_system& schema, json_text& out) : schema_{schema}, out_{out} {}

  void write_schema(const wanted_field& parent) {
    object(parent, [&](const wanted_field& field) {
      const auto& name = field.name();
      const auto root = [&](definition_kind kind) { write_type(schema_.root(kind).name, field); };
      if (name == "queryType") return root(definition_kind::query);
      if (name == "mutationType") return root(definition_kind::mutation);
      if (name == "subscriptionType") return root(definition_kind::subscription);
      if (name == "types") {
        out_.list(schema_.types(), [&](const auto& each) { write_type(each.first, field); });
      } else if (name == "directives") {
        out_.list(schema_.directives(), [&](const auto& each) { write_directive(each, field); });
      } else {
        literal("null");
      }
    });
  }

  void write_type(type_ref type, const wanted_field& parent) {
    object(parent, [&](const wanted_field& field) {
      if (!type.required() && !type.is_list()) return write_named(schema_.at(type), field);
      if (field.name() == "kind") return text_or_null(type.required() ? "NON_NULL" : "LIST");
      if (field.name() != "ofType") return literal("null");
      write_type(type.required() ? type.nullable() : type.item(), field);
    });
  }

private:
  void object(const wanted_field& parent, const std::function<void(const wanted_field&)>& write) {
    write_object(out_, type_ref{parent.type->type}.name(), parent.children,
                 [&](const wanted_field& field, std::size_t) { write(field); });
  }

  void literal(std::string_view written) { out_ << written; }
  void text_or_null(std::string_view text) {
    text.empty() ? out_ << "null" : out_ << json_string{text};
  }

  void write_named(const named_type& type, const wanted_field& field) {
    constexpr std::array kinds{"SCALAR", "OBJECT", "INPUT_OBJECT", "ENUM"};
    constexpr std::array member_lists{"", "fields", "inputFields", "enumValues"};
    const auto kind = static_cast<std::size_t>(type.kind);
    const auto& name = field.name();
    if (name == "kind") return text_or_null(kinds[kind]);
    if (name == "name") return text_or_null(type.name);
    if (name == "description") return text_or_null(type.description);
    if (name == member_lists[kind]) return write_members(type.members, field);
    if (name == "interfaces" && type.kind == named_type::form::object) return literal("[]");
    literal(name == "isOneOf" && type.kind == named_type::form::input ? "false" : "null");
  }

  /// `__Field`, `__InputValue` and `__EnumValue` agree wherever they share a name.
  void write_members(const std::vector<member_type>& members, const wanted_field& parent) {
    out_.list(members, [&](const member_type& member) {
      object(parent, [&](const wanted_field& field) {
        const auto& name = field.name();
        if (name == "name") return text_or_null(member.name);
        if (name == "description") return text_or_null(member.description);
        if (name == "defaultValue") return text_or_null(member.fallback);
        if (name == "type") return write_type(member.type, field);
        if (name == "args") return write_members(member.arguments, field);
        literal(name == "isDeprecated" ? "false" : "null");
      });
    });
  }

  void write_directive(const directive_type& type, const wanted_field& parent) {
    object(parent, [&](const wanted_field& field) {
      const auto& name = field.name();
      if (name == "name") return text_or_null(type.name);
      if (name == "description") return text_or_null(type.description);
      if (name == "args") return write_members(type.arguments, field);
      if (name == "isRepeatable") return literal("false");
      out_.list(type.locations, [&](std::string_view location) { text_or_null(location); });
    });
  }

  const type_system& schema_;
  json_text& out_;
};

}  // namespace

void introspect(const type_system& schema, const wanted_field& root, json_text& out) {
  introspector writer{schema, out};
  if (root.name() == "__schema") return writer.write_schema(root);
  if (const auto* type = schema.find(root.argument("name").get_ref<const std::string&>())) {
    writer.write_type(type->name, root);
  } else {
    out << "null";
  }
}

}  // namespace dovetail::graphql
