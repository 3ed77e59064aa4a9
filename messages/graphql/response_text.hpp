#pragma once

#include <fmt/format.h>

#include "messages/graphql/limits.hpp"
#include "messages/graphql/operation.hpp"

namespace dovetail::graphql {

/// JSON written as it is found, so that an answer is held once and stopped at its limit.
class response_text {
public:
  explicit response_text(std::size_t bytes_max) : bytes_max_{bytes_max} {}

  void raw(std::string_view text) {
    if (text_.size() + text.size() > bytes_max_) {
      throw error{code::limit_exceeded,
                  fmt::format("the response is larger than {} bytes: ask for fewer rows or fields",
                              limits::response_bytes)};
    }
    text_ += text;
  }
  /// For text that needs no escapes.
  void quoted(std::string_view text, std::string_view prefix = {}) {
    raw("\"");
    raw(prefix);
    raw(text);
    raw("\"");
  }
  void value(const json& any) { raw(to_text(any)); }
  /// Puts a comma before every item of an object or list but the first.
  void next() {
    if (text_.back() != '{' && text_.back() != '[') raw(",");
  }

  /// Calls `write` for the value of each field but `__typename`, with the field's position.
  template <typename writer>
  void object(std::string_view type, const std::vector<wanted_field>& fields, writer&& write) {
    raw("{");
    for (std::size_t i = 0; i < fields.size(); ++i) {
      next();
      quoted(fields[i].key);
      raw(":");
      if (fields[i].name() == "__typename") {
        quoted(type);
      } else {
        write(fields[i], i);
      }
    }
    raw("}");
  }

  template <typename range, typename writer>
  void list(const range& items, writer&& write) {
    raw("[");
    for (const auto& item : items) {
      next();
      write(item);
    }
    raw("]");
  }

  std::size_t size() const { return text_.size(); }
  std::string take() { return std::move(text_); }

private:
  std::size_t bytes_max_;
  std::string text_;
};

}  // namespace dovetail::graphql
