#include "messages/graphql/values.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "messages/graphql/limits.hpp"

namespace dovetail::graphql {
namespace {

template <typename number>
std::optional<number> read_number(std::string_view text) {
  number value{};
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  return result.ec == std::errc{} ? std::optional{value} : std::nullopt;
}

bool is_int(const json& value) {
  if (!value.is_number()) return false;
  const auto number = value.get<double>();
  return number == std::floor(number) && number >= INT32_MIN && number <= INT32_MAX;
}

bool json_suits(const json& value, const named_type& type) {
  if (type.kind == named_type::form::input) return value.is_object();
  if (type.kind == named_type::form::enumeration) {
    return value.is_string() && find_member(type.members, value.get_ref<const std::string&>());
  }
  if (type.name == "Int") return is_int(value);
  if (type.name == "Float") return value.is_number();
  if (type.name == "String") return value.is_string();
  return type.name != "Boolean" || value.is_boolean();
}

}  // namespace

bool literal_suits(const literal& value, const named_type& type) {
  using enum literal::form;
  if (type.kind == named_type::form::input) return value.kind == object;
  if (type.kind == named_type::form::enumeration) {
    return value.kind == enumeration && find_member(type.members, value.text);
  }
  if (type.name == "Int") return value.kind == integer && read_number<std::int32_t>(value.text);
  if (type.name == "Float") return value.kind == integer || value.kind == floating;
  if (type.name == "String") return value.kind == string;
  return type.name != "Boolean" || value.kind == boolean;
}

variable_values::variable_values(const type_system& schema, const definition& operation,
                                 const json& given)
    : schema_{schema} {
  const auto in_variables = path_.enter("variables");
  for (const auto& variable : operation.variables) {
    const auto inside = path_.enter(variable.name);
    if (const auto found = given.find(variable.name); found != given.end()) {
      values_[variable.name] = from_json(*found, variable.type);
    } else if (variable.fallback) {
      values_[variable.name] = from_literal(*variable.fallback, variable.type);
    } else if (type_ref{variable.type}.required()) {
      fail(fmt::format("variable {} of type {} has no value", quote(variable.name),
                       quote(variable.type)));
    }
  }
}

void variable_values::fail(const std::string& message) const {
  throw error{code::validation_failed, message, path_.text()};
}

json variable_values::from_json(const json& value, type_ref type) {
  if (value.is_null()) {
    if (type.required()) fail(fmt::format("expected {}, not null", quote(type.text())));
    return value;
  }
  if (type.is_list()) {
    if (!value.is_array()) return json::array({from_json(value, type.item())});
    auto items = json::array();
    for (const auto& item : value) items.push_back(from_json(item, type.item()));
    return items;
  }
  const auto& named = schema_.at(type);
  if (!json_suits(value, named)) {
    fail(fmt::format("expected a value of type {}, not {}", quote(named.name),
                     quote(to_text(value))));
  }
  return named.kind == named_type::form::input ? object_from_json(value, named) : value;
}

json variable_values::object_from_json(const json& value, const named_type& type) {
  auto result = json::object();
  for (const auto& [key, item] : value.get_ref<const json::object_t&>()) {
    const auto inside = path_.enter(key);
    const auto* member = find_member(type.members, key);
    if (!member) fail(fmt::format("{} has no field named {}", quote(type.name), quote(key)));
    result[key] = from_json(item, member->type);
  }
  for (const auto& member : type.members) {
    if (member.must_be_given() && !result.contains(member.name)) {
      fail(fmt::format("{} needs the field {}", quote(type.name), quote(member.name)));
    }
  }
  return result;
}

json variable_values::arguments(const literal& written, const std::vector<member_type>& members) {
  auto result = json::object();
  for (const auto& item : written.items) {
    if (item.kind == literal::form::variable && !values_.contains(item.text)) continue;
    result[item.key] = from_literal(item, find_member(members, item.key)->type);
  }
  return result;
}

/// A small query can use a large variable, or a fragment with a large literal, many times over.
void variable_values::count(const json& value) {
  substituted_ +=
      1 + (value.is_string() ? value.get_ref<const std::string&>().size() : 0) / bytes_per_value;
  if (substituted_ > limits::argument_values) {
    throw error{code::limit_exceeded,
                fmt::format("the arguments hold more than {} values", limits::argument_values)};
  }
  if (!value.is_structured()) return;
  for (const auto& item : value) count(item);
}

json variable_values::from_literal(const literal& value, type_ref type) {
  using enum literal::form;
  if (value.kind == variable) {
    const auto found = values_.find(value.text);
    auto result = found == values_.end() ? json{} : found->second;
    if (result.is_null() && type.required()) {
      fail(fmt::format("variable {} is null where {} is expected", quote(value.text),
                       quote(type.text())));
    }
    count(result);
    return result;
  }
  if (value.kind == null) return {};
  if (value.kind == list) {
    auto items = json::array();
    const auto item_type = type.is_list() ? type.item() : type.nullable();
    for (const auto& item : value.items) items.push_back(from_literal(item, item_type));
    return items;
  }
  if (type.is_list()) return json::array({from_literal(value, type.item())});
  json result = value.text;
  count(result);
  if (value.kind == object) {
    const auto& named = schema_.at(type);
    return named.kind == named_type::form::input ? arguments(value, named.members) : json::object();
  }
  if (value.kind == boolean) return value.text == "true";
  const auto whole = value.kind == integer ? read_number<std::int64_t>(value.text) : std::nullopt;
  if (whole) return *whole;
  return result;
}

}  // namespace dovetail::graphql
