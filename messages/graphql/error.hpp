#pragma once

#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

namespace dovetail::graphql {

/// Keeps keys in the order written, which `order_by` depends on.
using json = nlohmann::ordered_json;

/// The values of `extensions.code`. The first five are Hasura's.
namespace code {
inline constexpr const char* invalid_json = "invalid-json";
inline constexpr const char* validation_failed = "validation-failed";
inline constexpr const char* parse_failed = "parse-failed";
inline constexpr const char* data_exception = "data-exception";
inline constexpr const char* unexpected = "unexpected";
inline constexpr const char* limit_exceeded = "limit-exceeded";
inline constexpr const char* time_limit_exceeded = "time-limit-exceeded";
inline constexpr const char* incomplete_chain = "incomplete-chain";
inline constexpr const char* server_busy = "server-busy";
}  // namespace code

/// Why a request has no answer.
class error : public std::runtime_error {
public:
  error(const char* code, const std::string& message, std::string path = "$",
        json details = json::object());

  bool is(std::string_view code) const { return code == code_; }
  /// The `errors` list: `[{message, extensions: {path, code}}]`.
  std::string list() const;
  /// A whole response, which has no `data`.
  std::string response() const;

  /// Its cause is likely to be gone in a moment.
  bool passing = false;

private:
  const char* code_;
  std::string path_;
  json details_;
};

/// Where in a request something is, in Hasura's notation: `$.selectionSet.block.args.limit`.
class error_path {
public:
  struct [[nodiscard]] step {
    std::vector<std::string_view>& names;
    ~step() { names.pop_back(); }
  };

  /// Lasts as long as the result does, and so must `name`.
  step enter(std::string_view name) {
    names_.push_back(name);
    return {names_};
  }
  std::string text() const;

private:
  std::vector<std::string_view> names_{"$"};
};

/// Compact JSON. Bytes that are not UTF-8 become U+FFFD.
std::string to_text(const json& value);

/// `text` in quotes for a message, cut short if it is long.
std::string quote(std::string_view text);

}  // namespace dovetail::graphql
