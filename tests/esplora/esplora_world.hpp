#pragma once

#include "tests/actors/paying_world.hpp"
#include "tests/esplora/esplora_client.hpp"

namespace dovetail::test {

/// A world that serves HTTP. `paying_world`'s payments all go to the script at `payee_path`.
struct esplora_world : rpc_world {
  using json = nlohmann::json;

  esplora_world() {
    on_turn = nullptr;
    settings.http.listen.emplace();
  }

  void serve(kind chosen = kind::cash) {
    prepare(chosen);
    begin();
  }
  void mine(std::vector<simnode::raw_transaction> mined) {
    core->set_tip(cash.extend_with(core->tip(), std::move(mined)));
    run_for(1s);
  }
  /// Each pays the script from another output of one transaction, which this mines.
  std::vector<simnode::raw_transaction> many_payments(std::uint32_t count) {
    transaction funding = payment(1);
    funding.outputs.assign(count, {10'000, simnode::address_script(1)});
    mine({funding});
    std::vector<simnode::raw_transaction> made;
    for (const hash256 txid = funding.txid(); made.size() < count;)
      made.emplace_back(spending({txid, static_cast<std::uint32_t>(made.size())}, 9'000));
    return made;
  }
  std::string hash_at(block_height height) const {
    return core->tree()[core->chain().at(height)].hash.hex();
  }
  static std::string hex_of(const transaction& built) { return to_hex(built.serialize()); }

  esplora_client client{*this};
  const std::string payee_path = path_of(payee());
  const std::string unknown = hash256{{1}}.hex();
};

/// Compares equal to any text that starts with these words.
struct starting {
  std::string words;

  friend bool operator==(const std::string& text, const starting& wanted) {
    return text.starts_with(wanted.words);
  }
  friend std::ostream& operator<<(std::ostream& out, const starting& wanted) {
    return out << wanted.words << "...";
  }
};

}  // namespace dovetail::test
