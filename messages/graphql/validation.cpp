#include "messages/graphql/validation.hpp"

#include <fmt/format.h>

#include <set>

#include "messages/graphql/error.hpp"
#include "messages/graphql/values.hpp"

namespace dovetail::graphql {
namespace {

struct variable_use {
  std::string_view name;
  /// Absent inside the literal of a custom scalar, which may hold anything.
  std::optional<type_ref> wanted;
  bool place_has_default = false;
};

/// What one definition refers to, its fragments not followed.
struct references {
  std::vector<variable_use> variables;
  std::set<const definition*> fragments;
};

bool fits(type_ref given, type_ref wanted) {
  if (wanted.required() && !given.required()) return false;
  if (given.is_list() != wanted.is_list()) return false;
  return given.is_list() ? fits(given.item(), wanted.item()) : given.name() == wanted.name();
}

std::string_view location_of(definition_kind kind) {
  constexpr std::array names{"QUERY", "MUTATION", "SUBSCRIPTION", "FRAGMENT_DEFINITION"};
  return names[static_cast<std::size_t>(kind)];
}

class validator {
public:
  validator(const type_system& schema, const document& query) : schema_{schema}, query_{query} {}

  void run() {
    check_unique(query_.operations, &definition::name, "operation");
    check_unique(query_.fragments, &definition::name, "fragment");
    for (const auto& fragment : query_.fragments) check_definition(fragment);
    for (const auto& operation : query_.operations) check_definition(operation);

    std::set<const definition*> used;
    for (const auto& operation : query_.operations) {
      if (operation.name.empty() && query_.operations.size() > 1) {
        fail("an operation without a name must be the only one");
      }
      std::map<const definition*, bool> reached;
      follow_spreads(operation, reached);
      check_variable_uses(operation, reached);
      for (const auto& entry : reached) used.insert(entry.first);
    }
    for (const auto& fragment : query_.fragments) {
      if (!used.contains(&fragment)) fail("fragment {} is never used", quote(fragment.name));
    }
  }

private:
  template <typename... parts>
  [[noreturn]] void fail(fmt::format_string<parts...> text, parts&&... values) const {
    throw error{code::validation_failed, fmt::format(text, std::forward<parts>(values)...),
                path_.text()};
  }

  template <typename item>
  void check_unique(const std::vector<item>& items, std::string item::*name, const char* what) {
    std::set<std::string_view> seen;
    for (const auto& each : items) {
      if (!(each.*name).empty() && !seen.insert(each.*name).second) {
        fail("{} {} appears twice", what, quote(each.*name));
      }
    }
  }

  const named_type& known_type(std::string_view name) const {
    const auto* type = schema_.find(name);
    if (!type) fail("type {} does not exist", quote(name));
    return *type;
  }

  const named_type& condition_type(std::string_view name) const {
    const auto& type = known_type(name);
    if (type.kind != named_type::form::object) fail("a fragment cannot be on {}", quote(name));
    return type;
  }

  void check_definition(const definition& checked) {
    current_ = &references_[&checked];
    check_unique(checked.variables, &variable_definition::name, "variable");
    for (const auto& variable : checked.variables) {
      if (known_type(type_ref{variable.type}.name()).kind == named_type::form::object) {
        fail("variable {} must have an input type", quote(variable.name));
      }
      if (variable.fallback) check_value(*variable.fallback, variable.type);
      check_directives(variable.directives, "VARIABLE_DEFINITION");
    }
    check_directives(checked.directives, location_of(checked.kind));
    check_selections(checked.children, checked.kind == definition_kind::fragment
                                           ? condition_type(checked.type_condition)
                                           : schema_.root(checked.kind));
  }

  void check_selections(const std::vector<selection>& selections, const named_type& parent) {
    for (const auto& selected : selections) {
      if (selected.kind == selection::form::field) {
        check_field(selected, parent);
        continue;
      }
      std::string_view condition = selected.name;
      if (selected.kind == selection::form::spread) {
        const auto* fragment = query_.fragment(selected.name);
        if (!fragment) fail("fragment {} is not defined", quote(selected.name));
        current_->fragments.insert(fragment);
        condition = fragment->type_condition;
      }
      if (!condition.empty() && &condition_type(condition) != &parent) {
        fail("a fragment on {} cannot be used in type {}", quote(condition), quote(parent.name));
      }
      check_directives(selected.directives, selected.kind == selection::form::spread
                                                ? "FRAGMENT_SPREAD"
                                                : "INLINE_FRAGMENT");
      check_selections(selected.children, parent);
    }
  }

  void check_field(const selection& selected, const named_type& parent) {
    const auto in_set = path_.enter("selectionSet");
    const auto in_field = path_.enter(selected.name);
    const auto* field = schema_.field(parent, selected.name);
    if (!field) fail("field {} not found in type: {}", quote(selected.name), quote(parent.name));
    check_directives(selected.directives, "FIELD");
    {
      const auto in_arguments = path_.enter("args");
      check_members(selected.arguments, field->arguments, field->name, "argument");
    }
    const auto& type = schema_.at(field->type);
    if ((type.kind == named_type::form::object) == selected.children.empty()) {
      fail("field {} of type {} {} a selection of fields", quote(field->name), quote(field->type),
           selected.children.empty() ? "needs" : "cannot have");
    }
    check_selections(selected.children, type);
  }

  void check_directives(const std::vector<directive>& directives, std::string_view location) {
    check_unique(directives, &directive::name, "directive");
    for (const auto& used : directives) {
      const auto known = std::ranges::find(schema_.directives(), used.name, &directive_type::name);
      if (known == schema_.directives().end()) fail("directive {} is unknown", quote(used.name));
      if (std::ranges::count(known->locations, location) == 0) {
        fail("directive {} is not allowed on {}", quote(used.name), location);
      }
      check_members(used.arguments, known->arguments, used.name, "argument");
    }
  }

  void check_members(const literal& given, const std::vector<member_type>& members,
                     std::string_view owner, const char* what) {
    check_unique(given.items, &literal::key, what);
    for (const auto& item : given.items) {
      const auto inside = path_.enter(item.key);
      const auto* member = find_member(members, item.key);
      if (!member) fail("{} has no {} named {}", quote(owner), what, quote(item.key));
      check_value(item, member->type, !member->fallback.empty());
    }
    for (const auto& member : members) {
      if (member.must_be_given() && !given.find(member.name)) {
        fail("{} needs the {} {}", quote(owner), what, quote(member.name));
      }
    }
  }

  void check_value(const literal& value, type_ref wanted, bool place_has_default = false) {
    using enum literal::form;
    if (value.kind == variable) {
      current_->variables.push_back({value.text, wanted, place_has_default});
    } else if (value.kind == null) {
      if (wanted.required()) fail("expected a value of type {}, not null", quote(wanted.text()));
    } else if (wanted.is_list()) {
      if (value.kind != list) return check_value(value, wanted.item());
      for (const auto& item : value.items) check_value(item, wanted.item());
    } else if (const auto& type = schema_.at(wanted); !literal_suits(value, type)) {
      fail("expected a value of type {}{}", quote(type.name),
           value.text.empty() ? "" : ", not " + quote(value.text));
    } else if (type.kind == named_type::form::input) {
      check_members(value, type.members, type.name, "field");
    } else {
      check_untyped(value);
    }
  }

  void check_untyped(const literal& value) {
    if (value.kind == literal::form::variable) current_->variables.push_back({value.text});
    check_unique(value.items, &literal::key, "field");
    for (const auto& item : value.items) check_untyped(item);
  }

  /// `reached` says of each definition whether the walk is still inside it.
  void follow_spreads(const definition& from, std::map<const definition*, bool>& reached) const {
    const auto [entry, first_visit] = reached.emplace(&from, true);
    if (!first_visit) {
      if (entry->second) fail("fragment {} includes itself", quote(from.name));
      return;
    }
    for (const auto* next : references_.at(&from).fragments) follow_spreads(*next, reached);
    entry->second = false;
  }

  void check_variable_uses(const definition& operation,
                           const std::map<const definition*, bool>& reached) const {
    std::map<std::string_view, const variable_definition*> declared;
    for (const auto& variable : operation.variables) declared.emplace(variable.name, &variable);
    auto unused = declared;
    for (const auto& entry : reached) {
      for (const auto& use : references_.at(entry.first).variables) {
        const auto found = declared.find(use.name);
        if (found == declared.end()) fail("variable {} is not declared", quote(use.name));
        unused.erase(use.name);
        if (!use.wanted) continue;
        const auto& variable = *found->second;
        const bool defaulted =
            use.place_has_default ||
            (variable.fallback && variable.fallback->kind != literal::form::null);
        if (!fits(variable.type, defaulted ? use.wanted->nullable() : *use.wanted)) {
          fail("variable {} is declared as {}, but used where {} is expected", quote(use.name),
               quote(variable.type), quote(use.wanted->text()));
        }
      }
    }
    if (!unused.empty()) fail("variable {} is never used", quote(unused.begin()->first));
  }

  const type_system& schema_;
  const document& query_;
  std::map<const definition*, references> references_;
  references* current_ = nullptr;
  error_path path_;
};

}  // namespace

void validate(const type_system& schema, const document& query) { validator{schema, query}.run(); }

}  // namespace dovetail::graphql
