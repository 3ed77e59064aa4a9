// The test vectors of the BIPs that the cases name, by their authors. Dovetail takes no private
// key, so where a vector has one, its public twin stands here.

#include "tests/wallet/published_keys.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("published vectors");

/// The first scripts of each of the descriptor's chains, index by index.
void check_scripts(const std::string& descriptor, const std::vector<std::string>& expected) {
  INFO(descriptor);
  const auto chains = chains_of(descriptor);
  REQUIRE(expected.size() % chains.size() == 0);
  for (std::uint32_t at = 0; at < expected.size(); ++at) {
    const auto index = static_cast<std::uint32_t>(at / chains.size());
    CHECK(to_hex(chains[at % chains.size()].script_at(index)) == with_keys(expected[at]));
  }
}

TEST_CASE("BIP32: every public derivation of vectors 1 and 2, and the bad keys of vector 5") {
  const auto child = [](const std::string& parent, std::uint32_t index) {
    return wallet::extended_key::parse(parent, simnode::network_named("btc-mainnet"))
        .child(index)
        .text();
  };
  CHECK(child("xpub68Gmy5EdvgibQVfPdqkBBCHxA5htiqg55crXYuXoQRKfDBFA1WEjWgP6LHhwBZeNK1VTsfTFUHCdrfp1"
              "bgwQ9xv5ski8PX9rL2dZXvgGDnw",
              1) ==
        "xpub6ASuArnXKPbfEwhqN6e3mwBcDTgzisQN1wXN9BJcM47sSikHjJf3UFHKkNAWbWMiGj7Wf5uMash7SyYq527Hqc"
        "k2AxYysAA7xmALppuCkwQ");
  CHECK(child(child("xpub6D4BDPcP2GT577Vvch3R8wDkScZWzQzMMUm3PWbmWvVJrZwQY4VUNgqFJPMM3No2dFDFGTsxxp"
                    "G5uJh7n7epu4trkrX7x7DogT5Uv6fcLW5",
                    2),
              1'000'000'000) ==
        "xpub6H1LXWLaKsWFhvm6RVpEL9P4KfRZSW7abD2ttkWP3SSQvnyA8FSVqNTEcYFgJS2UaFcxupHiYkro49S8yGasTv"
        "XEYBVPamhGW6cFJodrTHy");
  CHECK(child("xpub661MyMwAqRbcFW31YEwpkMuc5THy2PSt5bDMsktWQcFF8syAmRUapSCGu8ED9W6oDMSgv6Zz8idoc4a6"
              "mr8BDzTJY47LJhkJ8UB7WEGuduB",
              0) ==
        "xpub69H7F5d8KSRgmmdJg2KhpAK8SR3DjMwAdkxj3ZuxV27CprR9LgpeyGmXUbC6wb7ERfvrnKZjXoUmmDznezpbZb"
        "7ap6r1D3tgFxHmwMkQTPH");
  CHECK(child("xpub6ASAVgeehLbnwdqV6UKMHVzgqAG8Gr6riv3Fxxpj8ksbH9ebxaEyBLZ85ySDhKiLDBrQSARLq1uNRts8"
              "RuJiHjaDMBU4Zn9h8LZNnBC5y4a",
              1) ==
        "xpub6DF8uhdarytz3FWdA8TvFSvvAh8dP3283MY7p2V4SeE2wyWmG5mg5EwVvmdMVCQcoNJxGoWaU9DCWh89LojfZ5"
        "37wTfunKau47EL2dhHKon");
  CHECK(child(key_a, 2) ==
        "xpub6FnCn6nSzZAw5Tw7cgR9bi15UV96gLZhjDstkXXxvCLsUXBGXPdSnLFbdpq8p9HmGsApME5hQTZ3emM2rnY5ag"
        "b9rXpVGyy3bdW6EEgAtqt");

  const std::string master = "xpub661MyMwAqRbcEYS8w7XLSVeEsBXy79zSzH1J8vCdxAZningWLdN3zgtU6";
  check_refused(master + "LBpB85b3D2yc8sfvZU521AAwdZafEz7mnzBBsz4wKY5fTtTQBm", "private key");
  check_refused(master + "Txnt3siSujt9RCVYsx4qHZGc62TG4McvMGcAUjeuwZdduYEvFn", "not a point");
  check_refused(master + "N8ZMMXctdiCjxTNq964yKkwrkBJJwpzZS4HS2fxvyYUA4q2Xe4", "not a point");
  check_refused(master + "Q5JXayek4PRsn35jii4veMimro1xefsM58PgBMrvdYre8QyULY", "not a point");
  check_refused(
      "xpub661no6RGEX3uJkY4bNnPcw4URcQTrSibUZ4NqJEw5eBkv7ovTwgiT91XX27VbEXGENhYRCf7hyEbWrR3FewATdCE"
      "ebj6znwMfQkhRYHRLpJ",
      "depth 0");
  check_refused(
      "xpub661MyMwAuDcm6CRQ5N4qiHKrJ39Xe1R1NyfouMKTTWcguwVcfrZJaNvhpebzGerh7gucBvzEQWRugZDuDXjNDRmX"
      "zSZe4c7mnTK97pTvGS8",
      "depth 0");
  check_refused(
      "pkh("
      "DMwo58pR1QLEFihHiXPVykYB6fJmsTeHvyTp7hRThAtCX8CvYzgPcn8XnmdfHPmHJiEDXkTiJTVV9rHEBUem2mwVbbNf"
      "vT2MTcAqj3nesx8uBf9)",
      "prefix");
}

TEST_CASE("BIP49, BIP84 and BIP86: the first addresses of an account") {
  CHECK(address_at(chains_of(bip49_key, "btc-testnet3").at(0), 0, "btc-testnet3") ==
        "2Mww8dCYPUpKHofjgcXcBCEGmniw9CoaiD2");
  const auto segwit = chains_of(bip84_key);
  // A process takes a quicker way once it has derived some hundreds of keys, and the two agree.
  std::vector<bytes> scripts;
  for (std::uint32_t index = 0; index < 300; ++index)
    scripts.push_back(segwit.at(0).script_at(index));
  for (std::uint32_t index = 0; index < 300; ++index)
    CHECK(scripts[index] == segwit[0].script_at(index));
  REQUIRE(segwit.size() == 2);
  CHECK(address_at(segwit[0], 0) == "bc1qcr8te4kr609gcawutmrza0j4xv80jy8z306fyu");
  CHECK(address_at(segwit[0], 1) == "bc1qnjg0jd8228aq7egyzacy8cys3knf9xvrerkf9g");
  CHECK(address_at(segwit[1], 0) == "bc1q8c6fshw2dlwun7ekn9qwf37cu2rn755upcp6el");
  const auto taproot = chains_of("tr(" + bip86_key + "/<0;1>/*)");
  REQUIRE(taproot.size() == 2);
  CHECK(address_at(taproot[0], 0) ==
        "bc1p5cyxnuxmeuwuvkwfem96lqzszd02n6xdcjrs20cac6yqjjwudpxqkedrcr");
  CHECK(address_at(taproot[0], 1) ==
        "bc1p4qhjn9zdvkux4e44uhx8tc55attvtyu358kutcqkudyccelu0was9fqzwh");
  CHECK(address_at(taproot[1], 0) ==
        "bc1p3qkhfews2uk44qtvauqyr2ttdsw7svhkl9nkm9s9c3x4ax5h60wqwruhk7");
}

TEST_CASE("BIP380: checksums and keys") {
  CHECK(chains_of("raw(deadbeef)").at(0).descriptor == "raw(deadbeef)#89f8spxm");
  check_scripts("raw(deadbeef)#89f8spxm", {"deadbeef"});
  for (const char* checksum : {"", "89f8spxmx", "89f8spx"}) {
    check_refused(std::string{"raw(deadbeef)#"} + checksum, "has 8 characters");
  }
  check_refused("raw(deedbeef)#89f8spxm", "checksum is wrong");
  check_refused("raw(deedbeef)##9f8spxm", "checksum is wrong");
  check_refused("raw(Ü)#00000000", "ASCII");

  for (const std::string key :
       {"$SHORT", "$LONG", "[deadbeef/0h/0h/0h]$SHORT", "$A", "[deadbeef/0h/1h/2h]$A",
        "[deadbeef/0h/1h/2h]$A/3/4/5", "[deadbeef/0h/1h/2h]$A/3/4/5/*"}) {
    CHECK(descriptors_of("pk(" + key + ")") == with_keys("pk(" + key + ")"));
  }
  for (const std::string origin : {"[deadbeef/0'/0'/0']", "[deadbeef/0'/0h/0']"}) {
    CHECK(descriptors_of("pk(" + origin + "$SHORT)") == with_keys("pk([deadbeef/0h/0h/0h]$SHORT)"));
  }
  for (const auto& [key, cause] : std::map<std::string, std::string>{
           {"$A/3h/4h/5h/*", "hardened step follows a public key"},
           {"$A/3/*h", "hardened step follows a public key"},
           {"[deadbeef/0h/0h/0h/*]$SHORT", "step of a path"},
           {"[deadbeef/0h/0h/0h/]$SHORT", "step of a path"},
           {"[deadbef/0h/0h/0h]$SHORT", "8 hex digits"},
           {"[deadbeeef/0h/0h/0h]$SHORT", "8 hex digits"},
           {"[gaaaaaaa]$A/0", "8 hex digits"},
           {"[deadbeef/0f/0f/0f]$SHORT", "step of a path"},
           {"[deadbeef/-0/-0/-0]$SHORT", "step of a path"},
           {"[deadbeef/0H/0H/0H]$SHORT", "not with H"},
           {"$SHORT/0", "only an extended key"},
           {"$SHORT/*", "only an extended key"},
           {"$A/2147483648", "step of a path"},
           {"$A/1aa", "step of a path"},
           {"[aaaaaaaa][aaaaaaaa]$A/0", "one origin"},
           {"aaaaaaaa]$A/0", "one origin"},
           {"[deadbeef]", "key is missing"},
           {wif_key, "private key"},
           {"5KYZdUEo39z3FPrtuX2QbbwGnNP5zTd7yyr2SC1j299sBCnWjss", "private key"},
           {"[deadbeef/0h/1h/2h]" + private_key + "/3/4/5/*", "private key"}}) {
    check_refused("pk(" + key + ")", cause);
  }
}

TEST_CASE("BIP381: pk, pkh and sh") {
  check_scripts("pk($SHORT)", {"21$SHORTac"});
  check_scripts("pk($LONG)", {"41$LONGac"});
  check_scripts("pkh([deadbeef/1/2'/3/4']$SHORT)",
                {"76a9149a1c78a507689f6f54b847ad1cef1e614ee23f1e88ac"});
  check_scripts("pkh($LONG)", {"76a914b5bd079c4d57cc7fc28ecf8213a6b791625b818388ac"});
  check_scripts("sh(pk($SHORT))", {"a9141857af51a5e516552b3086430fd8ce55f7c1a52487"});
  check_scripts("sh(pkh($SHORT))", {"a9141a31ad23bf49c247dd531a623c2ef57da3c400c587"});
  check_scripts(
      "pkh([bd16bee5/"
      "2147483647h]"
      "xpub69H7F5dQzmVd3vPuLKtcXJziMEQByuDidnX3YdwgtNsecY5HRGtAAQC5mXTt4dsv9RzyjgDjAQs9VGVV6ydYCHnp"
      "rc9vvaA5YtqWyL6hyds/0)",
      {"76a914ebdc90806a9c4356c1c88e42216611e1cb4c1c1788ac"});
  check_scripts("pk($B/0)",
                {"210379e45b3cf75f9c5f9befd8e9506fb962f6a9d185ac87001ec44a8d3df8d4a9e3ac"});
  check_refused("pk(pk($SHORT))", "holds keys");
  check_refused("pkh(pk($SHORT))", "holds keys");
  check_refused("sh($SHORT)", "script such as");
  check_refused("sh(sh(pkh($SHORT)))", "cannot be nested");
}

TEST_CASE("BIP382: wpkh and wsh") {
  check_scripts("wpkh($SHORT)", {"00149a1c78a507689f6f54b847ad1cef1e614ee23f1e"});
  check_scripts(
      "wpkh([ffffffff/"
      "13']"
      "xpub69H7F5d8KSRgmmdJg2KhpAK8SR3DjMwAdkxj3ZuxV27CprR9LgpeyGmXUbC6wb7ERfvrnKZjXoUmmDznezpbZb7a"
      "p6r1D3tgFxHmwMkQTPH/1/2/*)",
      {"0014326b2249e3a25d5dc60935f044ee835d090ba859",
       "0014af0bd98abc2f2cae66e36896a39ffe2d32984fb7",
       "00141fa798efd1cbf95cebf912c031b8a4a6e9fb9f27"});
  check_scripts("wsh(pkh($SHORT))",
                {"0020338e023079b91c58571b20e602d7805fb808c22473cbc391a41b1bd3a192e75b"});
  check_scripts("wsh(pk($SHORT))",
                {"00202e271faa2325c199d25d22e1ead982e45b64eeb4f31e73dbdf41bd4b5fec23fa"});
  check_scripts("sh(wsh(pkh($SHORT)))", {"a914b61b92e2ca21bac1e72a3ab859a742982bea960a87"});
  for (const char* text : {"wpkh($LONG)", "sh(wpkh($LONG))", "wsh(pk($LONG))"})
    check_refused(text, "uncompressed");
  for (const char* text :
       {"wsh(wpkh($SHORT))", "wsh(wsh(pkh($SHORT)))", "sh(wsh(wsh(pkh($SHORT))))"}) {
    check_refused(text, "cannot be nested");
  }
  check_refused("wpkh(wsh(pkh($SHORT)))", "holds keys");
  check_refused("wsh($SHORT)", "script such as");
}

TEST_CASE("BIP383: multi and sortedmulti") {
  check_scripts("multi(1,$SHORT,$LONG)", {"5121$SHORT41$LONG52ae"});
  check_scripts("sortedmulti(1,$LONG,$SHORT)", {"5121$SHORT41$LONG52ae"});
  check_scripts("sh(multi(2,[00000000/111'/222]$A,$B/0))",
                {"a91445a9a622a8b0a1269944be477640eedc447bbd8487"});
  check_scripts("sortedmulti(2,$A/*,$B/0/0/*)",
                {"5221025d5fc65ebb8d44a5274b53bac21ff8307fec2334a32df05553459f8b1f7fe1b62102fbd47cc"
                 "8034098f0e6a94c6aeee8528abf0a2153a5d8e46d325b7284c046784652ae",
                 "52210264fd4d1f5dea8ded94c61e9641309349b62f27fbffe807291f664e286bfbe6472103f4ece6d"
                 "fccfa37b211eb3d0af4d0c61dba9ef698622dc17eecdf764beeb005a652ae",
                 "5221022ccabda84c30bad578b13c89eb3b9544ce149787e5b538175b1d1ba259cbb83321024d902e1"
                 "a2fc7a8755ab5b694c575fce742c48d9ff192e63df5193e4c7afe1f9c52ae"});
  for (const char* threshold : {"a", "0", "3"}) {
    check_refused(fmt::format("multi({},$SHORT,$LONG)", threshold), "how many must sign");
  }
  const auto many = [](std::size_t count) {
    return fmt::format("multi({},{})", count, fmt::join(std::vector(count, short_key), ","));
  };
  CHECK(chains_of("sh(" + many(15) + ")").size() == 1);
  check_refused("sh(" + many(16) + ")", "15 compressed keys");
  check_refused(many(4), "at most 3 keys");
  check_refused("wsh(" + many(21) + ")", "20 in wsh");
  // Past 16 there is no opcode for a count, so it is pushed.
  const std::string twenty =
      fmt::format("0114{}0114ae", fmt::join(std::vector(20, "21" + short_key), ""));
  check_scripts("wsh(" + many(20) + ")", {"0020" + to_hex(sha256(from_hex(twenty).value()).data)});
}

TEST_CASE("BIP384: combo") {
  check_scripts("combo($SHORT)",
                {"21$SHORTac", "76a9149a1c78a507689f6f54b847ad1cef1e614ee23f1e88ac",
                 "00149a1c78a507689f6f54b847ad1cef1e614ee23f1e",
                 "a91484ab21b1b2fd065d4504ff693d832434b6108d7b87"});
  check_scripts("combo($LONG)",
                {"41$LONGac", "76a914b5bd079c4d57cc7fc28ecf8213a6b791625b818388ac"});
  check_scripts("combo([01234567]$A)",
                {"2102d2b36900396c9282fa14628566582f206a5dd0bcc8d5e892611806cafb0301f0ac",
                 "76a91431a507b815593dfc51ffc7245ae7e5aee304246e88ac",
                 "001431a507b815593dfc51ffc7245ae7e5aee304246e",
                 "a9142aafb926eb247cb18240a7f4c07983ad1f37922687"});
  check_scripts(
      "combo("
      "xpub6FHa3pjLCk84BayeJxFW2SP4XRrFd1JYnxeLeU8EqN3vDfZmbqBqaGJAyiLjTAwm6ZLRQUMv1ZACTj37sR62cfN7"
      "fe5JnJ7dh8zL4fiyLHV/*)",
      {"2102df12b7035bdac8e3bab862a3a83d06ea6b17b6753d52edecba9be46f5d09e076ac",
       "76a914f90e3178ca25f2c808dc76624032d352fdbdfaf288ac",
       "0014f90e3178ca25f2c808dc76624032d352fdbdfaf2",
       "a91408f3ea8c68d4a7585bf9e8bda226723f70e445f087",
       "21032869a233c9adff9a994e4966e5b821fd5bac066da6c3112488dc52383b4a98ecac",
       "76a914a8409d1b6dfb1ed2a3e8aa5e0ef2ff26b15b75b788ac",
       "0014a8409d1b6dfb1ed2a3e8aa5e0ef2ff26b15b75b7",
       "a91473e39884cb71ae4e5ac9739e9225026c99763e6687"});
  check_refused("sh(combo($SHORT))", "cannot be nested");
  check_refused("wsh(combo($SHORT))", "cannot be nested");
  check_refused("combo(pkh($SHORT))", "holds keys");
}

TEST_CASE("BIP385: raw and addr") {
  const std::string address = "addr(3PUNyaW7M55oKWJ3kDukwk9bsKvryra15j)";
  check_scripts("raw(5121$SHORT41$LONG52ae)", {"5121$SHORT41$LONG52ae"});
  check_scripts(address, {"a914eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee87"});
  check_refused("raw(asdf)", "hex digits");
  check_refused("addr(asdf)", "no address");
  for (const char* outer : {"sh", "wsh"}) {
    check_refused(fmt::format("{}(raw(deadbeef))", outer), "cannot be nested");
    check_refused(fmt::format("{}({})", outer, address), "cannot be nested");
  }
}

TEST_CASE("BIP386: tr with a key") {
  const std::string script = "512077aab6e066f8a7419c5ab714c12c67d25007ed55a43cadcacb4d7a970a093f11";
  check_scripts("tr($X)", {script});
  check_scripts("tr($SHORT)", {script});
  check_refused("tr($X,pk($X))", "script tree");
  check_refused("tr($X,{pk($A/0),pk($B)})", "script tree");
  check_refused("tr($LONG)", "uncompressed");
  check_refused("wsh(tr($X))", "cannot be nested");
  check_refused("sh(tr($X))", "cannot be nested");
  check_refused("pk($X)", "only tr()");
}

TEST_CASE("BIP389: several paths") {
  CHECK(descriptors_of("pk($B/<0;1>)") == with_keys("pk($B/0) change:pk($B/1)"));
  CHECK(descriptors_of("wpkh([ffffffff/13h]$A/<1;3>/2/*)") ==
        with_keys("wpkh([ffffffff/13h]$A/1/2/*) change:wpkh([ffffffff/13h]$A/3/2/*)"));
  CHECK(descriptors_of("multi(2,$A/<1;2>/*,$B/<3;4>/0/*)") ==
        with_keys("multi(2,$A/1/*,$B/3/0/*) change:multi(2,$A/2/*,$B/4/0/*)"));
  const auto three = chains_of("sh(multi(2,$A/<1;2;3>/0/*,$B/0/*,$B/0/0/<3;4;5>/*))");
  REQUIRE(three.size() == 3);
  CHECK(three[2].script_at(7) ==
        chains_of("sh(multi(2,$A/3/0/7,$B/0/7,$B/0/0/5/7))")[0].script_at(0));
  CHECK(three[2].path_at(7) == "3/0/7");
  check_refused("pkh($A/<2147483647h;0>/0)", "hardened step");
  check_refused("pkh($A/<0;1>/<2;3>)", "only one step like");
  check_refused("pkh([deadbeef/<0;1>]$A/0)", "step of a path");
  check_refused("sh(multi(2,$A/<1;2;3>/0/*,$B/0/0/<3;4>/*))", "equally long");
  check_refused("wpkh($A/<0;0>/*)", "twice");
  for (const char* step : {"<>", "0>", "<0", "<0;>", "<"})
    check_refused(fmt::format("wpkh($A/{}/*)", step), "step");
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test
