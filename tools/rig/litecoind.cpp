#include "tools/rig/litecoind.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <csignal>

namespace dovetail::rig {
namespace {

using nlohmann::json;

/// "test:test" in Base64.
constexpr std::string_view rpc_login = "dGVzdDp0ZXN0";

json rpc_request(std::string_view method, const json& parameters) {
  return {{"id", 0}, {"method", method}, {"params", parameters}};
}

hash256 hash_in(const json& text) { return hash256::parse(text.get<std::string>()).value(); }

}  // namespace

litecoind::litecoind(std::filesystem::path directory, arguments flags)
    : directory_{std::move(directory)}, flags_{std::move(flags)} {
  std::filesystem::create_directories(directory_);
  // All three are held at once, so that they differ.
  std::vector<simnode::descriptor> held;
  for (auto* port : {&port_, &rpc_port_, &onion_port_}) {
    *port = simnode::local_port(held.emplace_back(simnode::listen_on_loopback(false, 0)));
  }
  held.clear();
  start();
}

void litecoind::start() {
  process_.emplace(
      joined({"litecoind", "-regtest", "-datadir=" + directory_.string(), "-printtoconsole=0",
              "-listen", "-connect=0", "-dnsseed=0", "-discover=0", "-listenonion=0", "-upnp=0",
              "-bind=" + address(), fmt::format("-bind=127.0.0.1:{}=onion", onion_port_),
              "-rpcbind=127.0.0.1", "-rpcallowip=127.0.0.1", fmt::format("-rpcport={}", rpc_port_),
              "-rpcuser=test", "-rpcpassword=test", "-fallbackfee=0.001", "-keypool=1"},
             flags_));
  const auto answers_or_ended = [&] {
    try {
      return !process_->running() || height() >= 0;
    } catch (const std::exception&) {
      return false;
    }
  };
  if (!wait_until(answers_or_ended) || !process_->running()) {
    throw std::runtime_error{"litecoind did not start: " + process_->err()};
  }
}

void litecoind::stop() { process_->stop(SIGTERM); }

json litecoind::post(const json& request) const {
  const auto socket = simnode::connect_to_loopback(rpc_port_);
  const timeval timeout{patience.count(), 0};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  const auto body = request.dump();
  const auto message =
      fmt::format("POST / HTTP/1.0\r\nAuthorization: Basic {}\r\nContent-Length: {}\r\n\r\n{}",
                  rpc_login, body.size(), body);
  ::send(socket.get(), message.data(), message.size(), MSG_NOSIGNAL);

  std::string reply;
  std::array<char, 65536> piece;
  while (true) {
    const auto size = ::recv(socket.get(), piece.data(), piece.size(), 0);
    if (size <= 0) break;
    reply.append(piece.data(), size);
  }
  const auto body_at = reply.find("\r\n\r\n");
  if (body_at == std::string::npos) throw std::runtime_error{"litecoind did not answer"};
  return json::parse(std::string_view{reply}.substr(body_at));
}

json litecoind::call(std::string_view method, const json& parameters) const {
  auto reply = post(rpc_request(method, parameters));
  if (!reply["error"].is_null()) {
    throw std::runtime_error{fmt::format("litecoind {}: {}", method, reply["error"].dump())};
  }
  return std::move(reply["result"]);
}

void litecoind::mine_to_wallet(int count) {
  if (call("listwallets").empty()) call("createwallet", {""});
  call("generatetoaddress", {count, call("getnewaddress")});
}

void litecoind::mine(int count) {
  call("generatetodescriptor",
       {count, fmt::format("raw(6a06{:04x}{:08x})", port_, ++mining_calls_)});
}

void litecoind::connect_to(const litecoind& other) const {
  call("addnode", {other.address(), "onetry"});
}

void litecoind::disconnect_from(const litecoind& other) const {
  call("disconnectnode", json::array({other.address()}));
  const auto gone = [&] {
    return std::ranges::none_of(call("getpeerinfo"),
                                [&](const json& peer) { return peer["addr"] == other.address(); });
  };
  if (!wait_until(gone)) throw std::runtime_error{"litecoind did not disconnect"};
}

int litecoind::height() const { return call("getblockcount"); }

std::vector<hash256> litecoind::chain() const {
  json batch;
  for (int at = 0, tip = height(); at <= tip; ++at) {
    batch.push_back(rpc_request("getblockhash", json::array({at})));
  }
  std::vector<hash256> hashes;
  for (const auto& reply : post(batch)) {
    // The chain may have become shorter since its height was read.
    if (reply["error"].is_null()) hashes.push_back(hash_in(reply["result"]));
  }
  return hashes;
}

std::set<hash256> litecoind::mempool() const {
  std::set<hash256> txids;
  for (const auto& txid : call("getrawmempool")) txids.insert(hash_in(txid));
  return txids;
}

std::string litecoind::address() const { return fmt::format("127.0.0.1:{}", port_); }

std::string litecoind::node_argument(std::string_view name) const {
  return fmt::format("{}:{}:ltc-regtest", name, address());
}

}  // namespace dovetail::rig
