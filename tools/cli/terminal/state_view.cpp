#include "tools/cli/terminal/state_view.hpp"

#include "tools/cli/terminal/output.hpp"

namespace dovetail::cli {
namespace {

/// More columns than this would not fit a terminal, so each row becomes a list instead.
constexpr std::size_t state_columns_max = 10;

bool is_table(const nlohmann::json& value) {
  return value.is_array() && !value.empty() && value[0].is_object();
}

std::string label_of(std::string key) {
  std::ranges::replace(key, '_', ' ');
  return key;
}

void print_rows(const nlohmann::json& rows, const std::string& indent) {
  if (rows[0].size() > state_columns_max) {
    for (const auto& row : rows) {
      print_line();
      print_state(row, indent + "  ");
    }
    return;
  }
  std::vector<std::string> keys;
  for (const auto& [key, value] : rows[0].items()) {
    keys.insert(key == "name" ? keys.begin() : keys.end(), key);
  }
  std::vector<std::string> cells(keys.size());
  std::ranges::transform(keys, cells.begin(), label_of);
  table grid{cells};
  for (const auto& row : rows) {
    std::ranges::transform(keys, cells.begin(), [&](auto& key) { return field_text(row.at(key)); });
    grid.add(cells);
  }
  print_line();
  grid.print(indent);
}

}  // namespace

std::string field_text(const nlohmann::json& value) {
  if (value.is_null() || value == "") return "-";
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_string()) return value;
  return value.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

void print_state(const nlohmann::json& state, std::string_view indent) {
  table values;
  for (const auto& [key, value] : state.items()) {
    if (!is_table(value)) values.add({label_of(key), field_text(value)});
  }
  values.print(indent);
  for (const auto& value : state) {
    if (is_table(value)) print_rows(value, std::string{indent});
  }
}

}  // namespace dovetail::cli
