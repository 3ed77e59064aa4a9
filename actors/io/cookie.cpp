#include "actors/io/cookie.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "messages/chain/text.hpp"

namespace dovetail::io {
namespace {

std::filesystem::path copy_of_cookie(const std::filesystem::path& cookie) {
  const char* chosen = std::getenv("DOVETAIL_COOKIE_COPIES");
  // The default is the runtime folder of dovetail-cookies.service.
  const std::filesystem::path folder =
      chosen != nullptr && *chosen != '\0' ? chosen : "/run/dovetail-cookies";
  return folder / std::filesystem::absolute(cookie).lexically_normal().relative_path();
}

std::optional<std::string> login_in(const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return std::nullopt;
  std::array<char, 1'000> line{};
  if (!std::ifstream{file}.getline(line.data(), line.size())) return std::nullopt;
  return std::string{trim(line.data())};
}

}  // namespace

std::optional<std::string> read_cookie(const std::filesystem::path& cookie) {
  auto login = login_in(cookie);
  return login ? login : login_in(copy_of_cookie(cookie));
}

std::string cookie_problem(const std::filesystem::path& cookie) {
  if (::access(cookie.c_str(), R_OK) != 0 && errno == EACCES) {
    return "rpc_cookie cannot be read by Dovetail's user, and has no copy: check its path and that "
           "the node is running. For the service, run 'systemctl start dovetail-cookies', which "
           "keeps the copy; otherwise run Dovetail as the node's user, or set rpc_user and "
           "rpc_password";
  }
  return "rpc_cookie cannot be read: check that the node is running and has no rpcpassword. Write "
         "the whole path for the service, since ~ is the home of the user who runs Dovetail";
}

bool share_cookie(const std::filesystem::path& cookie) {
  const std::filesystem::path copy = copy_of_cookie(cookie);
  const auto login = login_in(cookie);
  // This runs as root, and the node's user could put a link to any secret in the cookie's place.
  if (!login || !login->starts_with("__cookie__:")) {
    std::filesystem::remove(copy);
    return false;
  }
  if (login == login_in(copy)) return true;
  std::filesystem::create_directories(copy.parent_path());
  const std::string partial = copy.string() + "-partial";
  if (!(std::ofstream{partial} << *login << std::flush))
    throw std::system_error{errno, std::generic_category(), "cannot write " + partial};
  std::filesystem::rename(partial, copy);
  return true;
}

}  // namespace dovetail::io
