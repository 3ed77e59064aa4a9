#pragma once

#include <sys/stat.h>

#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <map>

#include "actors/io/io_thread.hpp"
#include "messages/admin_protocol.hpp"

namespace dovetail::io {

/// Serves messages/admin_protocol.hpp. Destroyed only once the I/O thread has stopped, which
/// closes the clients that wait for the process to end.
class admin_listener final : public admin_socket {
public:
  using local = boost::asio::local::stream_protocol;
  static constexpr std::chrono::seconds request_timeout{5};

  admin_listener(boost::asio::io_context& context, const std::filesystem::path& database,
                 request_function on_request)
      : path_{database}, acceptor_{context, local{}}, on_request_{std::move(on_request)} {
    // Only a socket left by a killed run is cleared away; any other file makes `bind` fail.
    if (std::filesystem::is_socket(path_.address())) std::filesystem::remove(path_.address());
    // Set before binding, so that there is no moment in which others could connect.
    ::fchmod(acceptor_.native_handle(), S_IRUSR | S_IWUSR);
    boost::system::error_code error;
    acceptor_.bind(local::endpoint{path_.address()}, error);
    if (error) throw std::system_error{error, "cannot create " + database.string() + "-admin"};
    acceptor_.listen();
    boost::asio::post(context, [this] { accept(); });
  }

  ~admin_listener() override {
    ::unlink(path_.address().c_str());
    for (auto& [id, waiting] : clients_) waiting->close();
  }

  void reply(client_id id, const nlohmann::json& answer) override {
    auto line = answer.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + '\n';
    boost::asio::post(acceptor_.get_executor(), [this, id, line = std::move(line)]() mutable {
      const auto found = clients_.find(id);
      if (found == clients_.end()) return;
      const auto asker = found->second;
      asker->line = std::move(line);
      boost::asio::async_write(asker->socket, boost::asio::buffer(asker->line),
                               [asker](boost::system::error_code, std::size_t) {});
    });
  }

private:
  struct client {
    explicit client(local::socket accepted)
        : socket{std::move(accepted)}, deadline{socket.get_executor(), request_timeout} {}
    void close() {
      boost::system::error_code ignored;
      socket.close(ignored);
      deadline.cancel();
    }

    local::socket socket;
    boost::asio::steady_timer deadline;
    std::string line;
  };

  void accept() {
    acceptor_.async_accept([this](boost::system::error_code error, local::socket socket) {
      if (error == boost::asio::error::operation_aborted) return;
      if (!error && clients_.size() < clients_max)
        serve(std::make_shared<client>(std::move(socket)));
      accept();
    });
  }

  void serve(const std::shared_ptr<client>& asker) {
    const client_id id = next_client_.take();
    clients_[id] = asker;
    asker->deadline.async_wait([asker](boost::system::error_code cancelled) {
      if (!cancelled) asker->close();
    });
    boost::asio::async_read_until(
        asker->socket, boost::asio::dynamic_buffer(asker->line, admin_protocol::request_bytes_max),
        '\n', [this, id, asker](boost::system::error_code error, std::size_t /*size*/) {
          asker->deadline.cancel();
          if (error) {
            clients_.erase(id);
            return;
          }
          take_request(id, asker->line);
          asker->socket.async_wait(local::socket::wait_read,
                                   [this, id](boost::system::error_code) { clients_.erase(id); });
        });
  }

  void take_request(client_id id, const std::string& line) {
    try {
      const auto request = nlohmann::json::parse(line);
      if (request.at("version") > admin_protocol::version) {
        reply(id, admin_protocol::refusal("the running Dovetail is older than this one"));
        return;
      }
      on_request_({id, request.at("words").get<std::vector<std::string>>()});
    } catch (const nlohmann::json::exception&) {
      reply(id, admin_protocol::refusal("malformed admin request", 2));
    }
  }

  admin_protocol::socket_path path_;
  local::acceptor acceptor_;
  request_function on_request_;
  std::map<client_id, std::shared_ptr<client>> clients_;
  client_id next_client_ = client_id::first();
};

}  // namespace dovetail::io
