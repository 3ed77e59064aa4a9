#include "messages/electrum/replies.hpp"

namespace dovetail::electrum {

json_text start_result(std::string_view id) {
  json_text message;
  message.make_room_for(128);
  message << R"({"jsonrpc":"2.0","id":)" << id << R"(,"result":)";
  return message;
}

std::string result_message(std::string_view id, std::string_view result) {
  return (start_result(id) << result << "}").take();
}

std::string error_message(std::string_view id, const failure& why) {
  return (json_text{} << R"({"jsonrpc":"2.0","id":)" << id << R"(,"error":{"code":)"
                      << static_cast<int>(why.code()) << R"(,"message":)" << json_string{why.what()}
                      << "}}")
      .take();
}

std::string notification(std::string_view method, std::string_view key, std::string_view value) {
  return fmt::format(R"({{"jsonrpc":"2.0","method":"{}","params":[{}{}{}]}})", method, key,
                     key.empty() ? "" : ",", value);
}

}  // namespace dovetail::electrum
