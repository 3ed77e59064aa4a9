#include "messages/admin_protocol.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "messages/chain/codec.hpp"

namespace dovetail::admin_protocol {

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
