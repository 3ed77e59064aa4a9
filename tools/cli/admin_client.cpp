#include "tools/cli/admin_client.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include "messages/admin_protocol.hpp"
#include "storage/core/starting_writer.hpp"
#include "tools/cli/command.hpp"

namespace dovetail::cli {
namespace {

using stream_handle = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

void set_patience(int socket, std::time_t seconds) {
  const timeval limit{seconds, 0};
  ::setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  ::setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

stream_handle connect_to_admin(const std::filesystem::path& database, std::time_t patience) {
  const admin_protocol::socket_path path{database};
  const int socket = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  stream_handle stream{::fdopen(socket, "r"), std::fclose};
  set_patience(socket, patience);
  sockaddr_un address{.sun_family = AF_UNIX};
  path.address().copy(address.sun_path, sizeof address.sun_path - 1);
  if (::connect(socket, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) return stream;
  if (errno == ENOENT || errno == ECONNREFUSED) return {nullptr, std::fclose};
  if (errno == EAGAIN)
    throw no_answer{"the Dovetail running on " + database.string() + " does not answer"};
  throw std::system_error{errno, std::generic_category(),
                          "cannot open the admin socket of " + database.string() +
                              ", which only the user who runs Dovetail may"};
}

}  // namespace

std::string nothing_running(const std::filesystem::path& database) {
  if (!storage::is_being_written(database)) return "no Dovetail is running on " + database.string();
  return "the Dovetail on " + database.string() +
         " takes no commands now, as it is starting, stopping or repairing";
}

nlohmann::json result_in(const nlohmann::json& answer) {
  if (!answer.contains("error")) return answer.at("result");
  const std::string why = answer.at("error");
  if (answer.value("late", false)) throw no_answer{why};
  if (answer.at("exit_status") == bad_usage) throw usage_error{why};
  throw std::runtime_error{why};
}

std::optional<nlohmann::json> ask_running(const std::filesystem::path& database,
                                          const std::vector<std::string>& words) {
  // These wait for a commit or for a node; everything else is answered within 100 ms.
  const bool is_slow = words[0] == "node" || words[0] == "broadcast" || words[0] == "fee";
  stream_handle stream{nullptr, std::fclose};
  // A run opens its socket only after its store.
  storage::await_writer(database, [&] {
    stream = connect_to_admin(database, is_slow ? 35 : 5);
    return stream != nullptr;
  });
  if (!stream) return std::nullopt;
  const int socket = ::fileno(stream.get());
  const auto request =
      admin_protocol::line_of({{"version", admin_protocol::version}, {"words", words}}) + '\n';
  if (request.size() > admin_protocol::request_bytes_max)
    throw usage_error{"the command is too long"};
  ::send(socket, request.data(), request.size(), MSG_NOSIGNAL);

  std::string line;
  int next = 0;
  while ((next = std::fgetc(stream.get())) != EOF && next != '\n') line += static_cast<char>(next);
  if (next == EOF && std::ferror(stream.get()) != 0 && errno == EAGAIN) {
    throw no_answer{"the Dovetail running on " + database.string() + " does not answer"};
  }
  if (next == EOF && words[0] == "broadcast")
    throw no_answer{"Dovetail stopped before the verdict"};
  if (next == EOF) return std::nullopt;
  auto result = result_in(nlohmann::json::parse(line));
  if (words[0] == "stop") {
    set_patience(socket, 0);
    while (std::fgetc(stream.get()) != EOF) continue;
  }
  return result;
}

}  // namespace dovetail::cli
