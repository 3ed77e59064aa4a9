#pragma once

#include "tools/rig/real_node.hpp"

namespace dovetail::rig {

/// The installed Litecoin node, which also has a wallet.
class litecoind : public real_node {
public:
  /// Mining stops at height 431 unless MWEB is either used or switched off with this flag.
  static constexpr const char* without_mweb = "-vbparams=mweb:-2:0";

  explicit litecoind(std::filesystem::path directory,
                     const arguments& flags = {without_mweb, whitelisted})
      : real_node{{"litecoind", "ltc-regtest", {"-fallbackfee=0.001", "-keypool=1", "-upnp=0"}},
                  std::move(directory),
                  flags} {}

  /// Mines blocks that pay the wallet, which is created on first use. Much slower than `mine`.
  void mine_to_wallet(int count) {
    if (call("listwallets").empty()) call("createwallet", {""});
    call("generatetoaddress", {count, call("getnewaddress")});
  }
};

}  // namespace dovetail::rig
