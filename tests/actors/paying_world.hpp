#pragma once

#include "tests/actors/watched_world.hpp"

namespace dovetail::test {

/// One node that judges transactions, on a chain whose coinbases are unspent.
struct paying_world : watched_world {
  enum class kind { cash, lite };
  static constexpr int blocks = 40;

  simnode::node* core = nullptr;
  /// Of the latest broadcast.
  duration took{};
  std::string reason;

  simnode::behaviour& prepare(kind chosen, bool whitelisted = true) {
    core = chosen == kind::cash ? &add_cash("a", cash_chain(blocks))
                                : &add_lite("a", lite_chain(blocks));
    core->acts = {.latency = 1ms,
                  .whitelisted = whitelisted,
                  .bloom_service = chosen == kind::cash,
                  .relay_delay = 5s,
                  .judges_transactions = true,
                  .serves_after_eviction = true};
    return core->acts;
  }
  void begin() {
    start();
    sync(1, 60s, settings.scan.start_height);
    run_for(6s);
  }

  /// A script that no generated block pays.
  static bytes payee() { return simnode::address_script(1'000'000); }
  /// Spends the coinbase at `height`.
  transaction payment(block_height height, std::int64_t fee = 1'000) const {
    const transaction coinbase =
        block::parse(core->tree()[core->chain().at(height)].raw).transactions.at(0);
    return spending({coinbase.txid(), 0}, coinbase.outputs.at(0).value - fee);
  }
  /// Of 100,000 bytes, at `rate` satoshis per 1,000.
  transaction large_payment(block_height height, std::int64_t rate) const {
    transaction large = payment(height, rate * 100);
    large.inputs[0].unlocking_bytecode.resize(99'911);
    return large;
  }
  static transaction spending(const outpoint& coin, std::int64_t value) {
    return {.inputs = {{coin, {2, 0x30, 0x41}}}, .outputs = {{value, payee()}}};
  }
  static transaction child_of(const transaction& parent) {
    return spending({parent.txid(), 0}, parent.outputs[0].value - 1'000);
  }

  /// The verdict, as soon as there is one.
  std::string broadcast(const transaction& built) {
    const instant began = now();
    const auto result = ask_admin({"broadcast", to_hex(built.serialize())}).at("result");
    took = now() - began;
    reason = result.at("reason");
    return result.at("verdict");
  }
  bool reason_has(std::string_view words) const { return reason.find(words) != std::string::npos; }
  bool is_stored(const transaction& built) {
    return std::ranges::count(storage::sync_reader{store().connection()}.mempool(1), built.txid()) >
           0;
  }
};

/// The same with an RPC port, whose replies the test sets.
struct rpc_world : paying_world {
  /// By method. Any other is forbidden.
  std::map<std::string, msg::rpc_finished> replies;
  /// Each is a method and its parameters.
  std::vector<nlohmann::json> calls;

  void prepare_with_rpc(kind chosen) {
    prepare(chosen, false);
    settings.nodes[0].rpc.emplace();
    on_rpc = [this](const nlohmann::json& call) {
      calls.push_back(nlohmann::json::array({call.at("method"), call.at("params")}));
      const auto found = replies.find(call.at("method"));
      return found == replies.end() ? msg::rpc_finished{.status = 403} : found->second;
    };
  }
  void begin_with_rpc(kind chosen = kind::lite) {
    prepare_with_rpc(chosen);
    begin();
  }
  static msg::rpc_finished reply_of(const std::string& body, std::int32_t status = 200) {
    return {.status = status, .body = {std::make_shared<const std::string>(body)}};
  }
  static msg::rpc_finished error_reply(int code, const std::string& text) {
    return reply_of(nlohmann::json{{"error", {{"code", code}, {"message", text}}}}.dump(), 500);
  }
  void give(const std::string& method, const nlohmann::json& result) {
    replies[method] = reply_of(nlohmann::json{{"result", result}}.dump());
  }
};

}  // namespace dovetail::test
