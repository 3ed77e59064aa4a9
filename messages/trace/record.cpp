#include "messages/trace/record.hpp"

namespace dovetail {

nlohmann::json message_to_json(const message& body) {
  nlohmann::json fields;
  body.visit([&](const auto& typed) { fields = to_json(typed); });
  return fields;
}

}  // namespace dovetail
