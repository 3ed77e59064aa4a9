#pragma once

// A GraphQL document as written.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dovetail::graphql {

/// A type in GraphQL's own notation, such as `[bytea!]!`. It does not own its text.
class type_ref {
public:
  type_ref(std::string_view text) : text_{text} {}
  type_ref(const std::string& text) : text_{text} {}

  std::string_view text() const { return text_; }
  bool required() const { return text_.ends_with('!'); }
  bool is_list() const { return text_.starts_with('['); }
  type_ref nullable() const { return text_.substr(0, text_.size() - (required() ? 1 : 0)); }
  type_ref item() const { return text_.substr(1, nullable().text_.size() - 2); }
  /// The name inside all brackets.
  std::string_view name() const {
    const auto first = text_.find_first_not_of('[');
    return text_.substr(first, text_.find_first_of("]!") - first);
  }

private:
  std::string_view text_;
};

struct literal {
  enum class form { null, variable, integer, floating, string, boolean, enumeration, list, object };
  form kind = form::null;
  /// Its name, as an argument or as a member of an object.
  std::string key;
  /// A string without its escapes; a variable without its `$`.
  std::string text;
  std::vector<literal> items;

  const literal* find(std::string_view name) const {
    for (const auto& item : items) {
      if (item.key == name) return &item;
    }
    return nullptr;
  }
};

struct directive {
  std::string name;
  literal arguments{literal::form::object};
};

struct selection {
  enum class form { field, spread, inline_fragment };
  form kind = form::field;
  /// The field, the fragment, or the type condition if there is one.
  std::string name;
  /// The key in the response: the field's name unless an alias is given.
  std::string key;
  literal arguments{literal::form::object};
  std::vector<directive> directives;
  std::vector<selection> children;
};

struct variable_definition {
  std::string name;
  std::string type;
  std::optional<literal> fallback;
  std::vector<directive> directives;
};

enum class definition_kind { query, mutation, subscription, fragment };

struct definition {
  definition_kind kind = definition_kind::query;
  std::string name;
  /// Only fragments have one.
  std::string type_condition;
  std::vector<variable_definition> variables;
  std::vector<directive> directives;
  std::vector<selection> children;
};

struct document {
  std::vector<definition> operations;
  std::vector<definition> fragments;

  const definition* fragment(std::string_view name) const {
    for (const auto& candidate : fragments) {
      if (candidate.name == name) return &candidate;
    }
    return nullptr;
  }
};

}  // namespace dovetail::graphql
