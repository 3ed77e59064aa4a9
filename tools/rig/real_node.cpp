#include "tools/rig/real_node.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>

#include "messages/chain/codec.hpp"
#include "tools/rig/http_exchange.hpp"

namespace dovetail::rig {
namespace {

using nlohmann::json;

/// "test:test" in Base64.
constexpr std::string_view rpc_login = "dGVzdDp0ZXN0";
/// The same as a salted hash, with which the node still writes its cookie.
constexpr const char* rpc_account =
    "-rpcauth=test:salt$edd5bb5389dfb55beb4d3ac56b7546c17cd464bc4da27aaf95b7dc9cbae8cf1f";

json rpc_request(std::string_view method, const json& parameters) {
  return {{"id", 0}, {"method", method}, {"params", parameters}};
}

}  // namespace

hash256 hash_in(const json& text) { return hash256::parse(text.get<std::string>()).value(); }

real_node::real_node(node_program program, std::filesystem::path directory, const arguments& flags)
    : program_{std::move(program)}, directory_{std::move(directory)} {
  program_.flags = joined(std::move(program_.flags), flags);
  std::filesystem::create_directories(directory_);
  start();
}

void real_node::start(const arguments& more) {
  process_.emplace(joined(
      {program_.path, "-regtest", "-datadir=" + directory_.string(), "-printtoconsole=0", "-listen",
       "-connect=0", "-dnsseed=0", "-discover=0", "-listenonion=0", "-bind=" + address(),
       fmt::format("-bind=127.0.0.1:{}=onion", simnode::local_port(onion_port_)),
       "-rpcbind=127.0.0.1", "-rpcallowip=127.0.0.1", fmt::format("-rpcport={}", rpc_port()),
       rpc_account},
      joined(program_.flags, more)));
  const auto answers_or_ended = [&] {
    try {
      return !process_->running() || height() >= 0;
    } catch (const std::exception&) {
      return false;
    }
  };
  if (!wait_until(answers_or_ended) || !process_->running()) {
    throw std::runtime_error{program_.path + " did not start: " + process_->err()};
  }
}

// The node imports this file at just that point, and opening a pipe waits for a writer.
void real_node::start_and_hold(const arguments& more) {
  std::filesystem::remove(holding_pipe());
  if (::mkfifo(holding_pipe().c_str(), S_IRUSR | S_IWUSR) != 0) {
    throw std::system_error{errno, std::generic_category(), holding_pipe().string()};
  }
  start(joined(more, {"-loadblock=" + holding_pipe().string()}));
}

void real_node::release() const {
  const auto opened_and_closed = [&] {
    const int pipe = ::open(holding_pipe().c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    return pipe >= 0 && ::close(pipe) == 0;
  };
  if (!wait_until(opened_and_closed)) throw std::runtime_error{program_.path + " is not held"};
}

void real_node::stop() { process_->stop(SIGTERM); }

json real_node::post(const json& request) const {
  const auto body = request.dump();
  const auto message =
      fmt::format("POST / HTTP/1.0\r\nAuthorization: Basic {}\r\nContent-Length: {}\r\n\r\n{}",
                  rpc_login, body.size(), body);
  return json::parse(http_exchange(rpc_port(), message).body);
}

json real_node::call(std::string_view method, const json& parameters) const {
  auto reply = post(rpc_request(method, parameters));
  if (!reply["error"].is_null()) {
    throw std::runtime_error{
        fmt::format("{} {}: {}", program_.path, method, reply["error"].dump())};
  }
  return std::move(reply["result"]);
}

std::string real_node::log() const {
  std::ostringstream text;
  text << std::ifstream{directory_ / "regtest" / "debug.log"}.rdbuf();
  return text.str();
}

void real_node::mine(int count) {
  bytes pushes_tag{8};
  byte_writer{pushes_tag}.u32(port()).u32(++mining_calls_);
  mine_to(pushes_tag, count);
}

void real_node::mine_to(byte_view script, int count) const {
  call("generatetoaddress",
       {count, call("decodescript", json::array({to_hex(script)})).at("p2sh")});
}

void real_node::connect_to(const real_node& other) const {
  call("addnode", {other.address(), "onetry"});
}

void real_node::disconnect_from(const real_node& other) const {
  call("disconnectnode", json::array({other.address()}));
  const auto gone = [&] {
    return std::ranges::none_of(call("getpeerinfo"),
                                [&](const json& peer) { return peer["addr"] == other.address(); });
  };
  if (!wait_until(gone)) throw std::runtime_error{program_.path + " did not disconnect"};
}

int real_node::height() const { return call("getblockcount"); }

std::vector<hash256> real_node::chain() const {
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

std::set<hash256> real_node::mempool() const {
  std::set<hash256> txids;
  for (const auto& txid : call("getrawmempool")) txids.insert(hash_in(txid));
  return txids;
}

std::string real_node::address() const { return fmt::format("127.0.0.1:{}", port()); }

std::string real_node::node_argument(std::string_view name) const {
  return fmt::format("{}:{}:{}", name, address(), program_.network);
}

}  // namespace dovetail::rig
