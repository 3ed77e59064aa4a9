#include "config/toml_section.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <span>

#include "messages/chain/text.hpp"

namespace dovetail::config {
namespace {

constexpr std::size_t file_bytes_max = 256'000;
/// Also bounds how deeply dotted keys can nest, which the parser follows by recursion.
constexpr std::size_t line_bytes_max = 4'096;

std::string read_small_file(const std::filesystem::path& path, const std::string& shown) {
  std::ifstream file{path, std::ios::binary};
  std::string text(file_bytes_max + 1, '\0');
  if (file) file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) {
    throw error{fmt::format("cannot read {}: {}", shown, std::strerror(errno))};
  }
  text.resize(static_cast<std::size_t>(file.gcount()));
  if (text.size() > file_bytes_max) {
    throw error{fmt::format("{} is over {} bytes: too large for a configuration file", shown,
                            file_bytes_max)};
  }
  return text;
}

/// Whether a line may hold a password, however its key is spelt, or go on with a text that does.
bool may_be_secret(std::span<const std::string_view> lines_up_to_it) {
  const auto names_a_login = [](std::string_view line) {
    const std::string lower = to_lower(line);
    constexpr std::array signs{"rpc", "pass", "@", "url", "secret", "whsec", "wallet"};
    return std::ranges::any_of(
        signs, [&](const char* sign) { return lower.find(sign) != std::string::npos; });
  };
  for (auto line = lines_up_to_it.rbegin(); line != lines_up_to_it.rend(); ++line) {
    if (trim(*line).starts_with('#') && line != lines_up_to_it.rbegin()) continue;
    if (names_a_login(*line)) return true;
    if (line->find(" = ") != std::string_view::npos || trim(*line).starts_with('[')) break;
  }
  return false;
}

toml::table parse_toml(std::string_view text, const std::string& shown) {
  std::vector<std::string_view> lines;
  for (std::size_t start = 0; start <= text.size(); start += lines.back().size() + 1) {
    lines.push_back(text.substr(start, text.find('\n', start) - start));
    if (lines.back().size() > line_bytes_max) {
      throw error{
          fmt::format("{} line {}: over {} bytes long", shown, lines.size(), line_bytes_max)};
    }
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& problem) {
    const std::size_t line = std::clamp<std::size_t>(problem.source().begin.line, 1, lines.size());
    if (may_be_secret(std::span{lines}.first(line))) {
      throw error{fmt::format(
          "{} line {}: it is not TOML in UTF-8, where a key is given once and text goes in quotes, "
          "best 'single' ones. The line is not shown, as it may hold a password",
          shown, line)};
    }
    throw error{fmt::format("{} line {}: {} is not TOML in UTF-8, where text goes in quotes: {}",
                            shown, line, in_quotes(trim(lines[line - 1])),
                            printable(problem.description()))};
  }
}

/// What to do about a key that is not one of `keys`.
std::string unknown_key_advice(std::string_view key, const std::vector<std::string>& keys,
                               const toml_schema& schema) {
  // `[[nodes]]` is far more likely a plural than another table's key.
  if (likely_spelling(key, keys) + "s" == key) return suggestion(key, keys);
  for (const auto& [header, other_keys] : schema) {
    if (std::ranges::find(other_keys, key) == other_keys.end()) continue;
    return header.empty() ? "it belongs at the top, before any table" : "it belongs in " + header;
  }
  return suggestion(key, keys);
}

}  // namespace

struct toml_section::content {
  std::shared_ptr<const toml::table> document;
  const toml_schema* schema;
  std::string file;
  /// Null for a table that the file leaves out.
  const toml::table* table;
  /// "network.bch-scalenet"
  std::string path;

  const toml::node* find(std::string_view key) const {
    return table == nullptr ? nullptr : table->get(key);
  }

  std::string path_of(std::string_view key) const {
    return path + (path.empty() || key.empty() ? "" : ".") + printable(key);
  }

  std::string place(const toml::node& node, std::string_view key) const {
    return fmt::format("{} line {}: {}", file, node.source().begin.line, path_of(key));
  }

  std::string text_of(const toml::node& value, std::string_view key) const {
    if (const auto* string = value.as_string()) return std::string{trim(string->get())};
    if (const auto* integer = value.as_integer()) {
      const bool is_hex = integer->flags() == toml::value_flags::format_as_hexadecimal;
      // Only a magic is eight hex digits long, and it needs its leading zeros.
      if (is_hex && integer->get() > 0xffff) return fmt::format("0x{:08x}", integer->get());
      return std::to_string(integer->get());
    }
    if (const auto* real = value.as_floating_point()) return fmt::format("{}", real->get());
    if (const auto* boolean = value.as_boolean()) return boolean->get() ? "true" : "false";
    throw error{place(value, key) + ": expected one text in quotes, number, true or false"};
  }

  void check_keys(std::string_view header) const {
    const auto& keys = std::ranges::find(*schema, header, &toml_schema::value_type::first)->second;
    for (const auto& [key, value] : *table) {
      if (std::ranges::find(keys, key.str()) != keys.end()) continue;
      throw error{fmt::format("{}: unknown key; {}", place(value, key.str()),
                              unknown_key_advice(key.str(), keys, *schema))};
    }
  }

  /// `node` is the value of `key`, and should be a table of the kind that `header` opens.
  content child(const toml::node* node, std::string_view key, std::string_view header) const {
    if (node != nullptr && !node->is_table()) {
      throw error{fmt::format("{}: expected a table, opened by {}", place(*node, key), header)};
    }
    return {document, schema, file, node == nullptr ? nullptr : node->as_table(), path_of(key)};
  }

  toml_section checked(std::string_view header) const {
    if (table != nullptr) check_keys(header);
    return toml_section{std::make_shared<const content>(*this)};
  }
};

toml_section toml_section::open(const std::filesystem::path& path, const toml_schema& schema) {
  const std::string shown = printable(path.string());
  const auto document =
      std::make_shared<const toml::table>(parse_toml(read_small_file(path, shown), shown));
  return content{document, &schema, shown, document.get(), ""}.checked("");
}

toml_section toml_section::table(const std::string& key) const {
  const std::string header = fmt::format("[{}]", key);
  return content_->child(content_->find(key), key, header).checked(header);
}

std::vector<toml_section> toml_section::repeated(const std::string& key) const {
  const std::string header = fmt::format("[[{}]]", key);
  const toml::node* value = content_->find(key);
  if (value == nullptr) return {};
  if (!value->is_array()) return {content_->child(value, key, header).checked(header)};
  std::vector<toml_section> sections;
  for (const toml::node& element : *value->as_array()) {
    sections.push_back(content_->child(&element, key, header).checked(header));
  }
  return sections;
}

std::vector<std::pair<std::string, toml_section>> toml_section::named(
    const std::string& key) const {
  const std::string header = fmt::format("[{}.NAME]", key);
  const content group = content_->child(content_->find(key), key, header);
  std::vector<std::pair<std::string, toml_section>> sections;
  if (group.table == nullptr) return sections;
  for (const auto& [name, value] : *group.table) {
    sections.emplace_back(name.str(), group.child(&value, name.str(), header).checked(header));
  }
  return sections;
}

bool toml_section::is_present() const { return content_->table != nullptr; }

std::optional<std::string> toml_section::text(std::string_view key) const {
  const toml::node* value = content_->find(key);
  if (value == nullptr) return std::nullopt;
  return content_->text_of(*value, key);
}

std::vector<std::string> toml_section::list(std::string_view key) const {
  const toml::node* value = content_->find(key);
  if (value == nullptr) return {};
  std::vector<std::string> entries;
  const auto add = [&](const toml::node& element) {
    const std::string text = content_->text_of(element, key);
    for (const std::string_view entry : split_at_commas(text)) entries.emplace_back(entry);
  };
  if (const auto* array = value->as_array()) {
    std::ranges::for_each(*array, add);
  } else {
    add(*value);
  }
  if (entries.empty()) throw error{place(key) + ": the list is empty; fill it, or leave it out"};
  return entries;
}

std::string toml_section::place(std::string_view key) const {
  const toml::node* value = key.empty() ? nullptr : content_->find(key);
  return content_->place(value == nullptr ? *content_->table : *value, key);
}

}  // namespace dovetail::config
