#include "messages/admin_protocol.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "messages/chain/codec.hpp"
#include "messages/chain/text.hpp"

namespace dovetail::admin_protocol {

std::string line_of(const nlohmann::json& answer) {
  return answer.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

nlohmann::json forgetting(const std::string& name, bool was_stored) {
  return was_stored ? success({{"forgotten", name}})
                    : refusal("no node called " + in_quotes(name) + " is stored");
}

socket_path::socket_path(const std::filesystem::path& database) {
  constexpr std::size_t name_bytes_max = 70;
  const auto real = std::filesystem::weakly_canonical(std::filesystem::absolute(database));
  folder_ = ::open(real.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (folder_ < 0) {
    throw std::system_error{errno, std::generic_category(), real.parent_path().string()};
  }
  std::string name = real.filename();
  if (name.size() > name_bytes_max) name = sha256(as_byte_view(name)).hex();
  address_ = fmt::format("/proc/self/fd/{}/{}-admin", folder_, name);
}

socket_path::~socket_path() { ::close(folder_); }

}  // namespace dovetail::admin_protocol
