#include "storage/graphql/request.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "messages/graphql/limits.hpp"
#include "storage/graphql/model/schema.hpp"

namespace dovetail::graphql {
namespace {

/// Clients send the same few texts again and again with other variables, and checking one takes as
/// long as a simple answer does. So each thread remembers the short ones that it has checked.
class checked_queries {
public:
  std::shared_ptr<const document> of(const std::string& text) {
    if (const auto known = documents_.find(text); known != documents_.end()) return known->second;
    auto checked = std::make_shared<const document>(checked_document(schema(), text));
    if (text.size() > text_bytes_max) return checked;
    if (bytes_ + text.size() > all_bytes_max) *this = {};
    bytes_ += text.size();
    return documents_[text] = std::move(checked);
  }

private:
  /// Both count text. A document takes up to about a hundred times as much.
  static constexpr std::size_t text_bytes_max = 8'000;
  static constexpr std::size_t all_bytes_max = 32'000;

  std::unordered_map<std::string, std::shared_ptr<const document>> documents_;
  std::size_t bytes_ = 0;
};

}  // namespace

json parse_json(std::string_view text) {
  std::size_t members = 0;
  std::size_t values = 0;
  const auto within_limits = [&](int depth, json::parse_event_t event, json&) {
    using enum json::parse_event_t;
    if (event == value) ++values;
    if (event == key || event == object_start || event == array_start) ++members;
    if (depth <= limits::depth && members <= limits::json_members && values <= limits::tokens) {
      return true;
    }
    throw error{code::limit_exceeded,
                fmt::format("a request's JSON may be {} deep, with {} keys and {} values",
                            limits::depth, limits::json_members, limits::tokens)};
  };
  try {
    return json::parse(text, within_limits);
  } catch (const json::exception& failure) {
    constexpr std::size_t shown_max = 300;
    const std::string_view reason = failure.what();
    throw error{code::invalid_json, std::string{reason.substr(reason.find("] ") + 2, shown_max)}};
  }
}

operation prepare(const json& request) {
  enum class presence { required, optional };
  const auto member = [&](const char* name, json::value_t type, presence wanted) -> const json& {
    static const json absent;
    const auto found = request.find(name);
    const auto& value = found == request.end() ? absent : *found;
    if (value.type() == type || (value.is_null() && wanted == presence::optional)) return value;
    throw error{code::parse_failed,
                fmt::format("the request's '{}' must be a JSON {}", name, json(type).type_name())};
  };
  const auto& query = member("query", json::value_t::string, presence::required);
  const auto& name = member("operationName", json::value_t::string, presence::optional);
  thread_local checked_queries checked;
  return resolve_operation(schema(), *checked.of(query.get_ref<const std::string&>()),
                           name.is_null() ? "" : name.get<std::string>(),
                           member("variables", json::value_t::object, presence::optional));
}

}  // namespace dovetail::graphql
