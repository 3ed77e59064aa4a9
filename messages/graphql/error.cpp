#include "messages/graphql/error.hpp"

#include <fmt/format.h>

namespace dovetail::graphql {

error::error(const char* code, const std::string& message, std::string path, json details)
    : std::runtime_error{message}, code_{code}, path_{std::move(path)} {
  details_ = std::move(details);
}

std::string error::list() const {
  json extensions{{"path", path_}, {"code", code_}};
  extensions.update(details_);
  return to_text(json::array({json{{"message", what()}, {"extensions", extensions}}}));
}

std::string error::response() const { return R"({"errors":)" + list() + "}"; }

std::string error_path::text() const { return fmt::to_string(fmt::join(names_, ".")); }

std::string to_text(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

std::string quote(std::string_view text) {
  constexpr std::size_t shown_max = 80;
  return fmt::format("'{}{}'", text.substr(0, shown_max), text.size() > shown_max ? "..." : "");
}

}  // namespace dovetail::graphql
