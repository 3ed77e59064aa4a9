#include <nlohmann/json.hpp>

#include "tests/wallet/published_keys.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("what wallets export");

std::string checksummed(const std::string& descriptor) {
  return with_keys(descriptor) + '#' + wallet::descriptor_checksum(with_keys(descriptor));
}

/// `form` has a "%" for the chain's number.
std::string both_chains(const std::string& form) {
  return with_keys(wallet::replacing(form, "%", "0") +
                   " change:" + wallet::replacing(form, "%", "1"));
}

std::string first_address(const std::string& descriptor, std::string_view net = "btc-mainnet") {
  return address_at(chains_of(descriptor, net).at(0), 0, net);
}

TEST_CASE("a key's prefix gives its script type, and a bare key has all that the network has") {
  const std::string test_key = with_version(key_a, "043587cf");
  CHECK(descriptors_of(with_version(key_a, "049d7cb2")) == both_chains("sh(wpkh($A/%/*))"));
  CHECK(descriptors_of(with_version(key_a, "04b24746")) == both_chains("wpkh($A/%/*)"));
  CHECK(descriptors_of(with_version(key_a, "01b26ef6"), "ltc-mainnet") ==
        both_chains("sh(wpkh($A/%/*))"));
  CHECK(descriptors_of(with_version(key_a, "044a5262"), "btc-signet") ==
        both_chains("sh(wpkh(" + test_key + "/%/*))"));
  CHECK(descriptors_of(with_version(key_a, "045f1cf6"), "ltc-regtest") ==
        both_chains("wpkh(" + test_key + "/%/*)"));
  CHECK(descriptors_of("pkh(" + with_version(key_a, "04b24746") + "/0/*)") ==
        with_keys("pkh($A/0/*)"));

  const std::string every = both_chains("wpkh($A/%/*)") + ' ' + both_chains("sh(wpkh($A/%/*))") +
                            ' ' + both_chains("pkh($A/%/*)") + ' ' + both_chains("tr($A/%/*)");
  CHECK(descriptors_of("$A") == every);
  CHECK(descriptors_of(with_version(key_a, "019da462"), "ltc-mainnet") == every);
  CHECK(chains_of(with_version(key_a, "0436f6e1"), "ltc-testnet").size() == 8);
  CHECK(chains_of("$A").at(0).is_guessed);
  CHECK(descriptors_of("$A", "bch-mainnet") == both_chains("pkh($A/%/*)"));
  CHECK_FALSE(chains_of("$A", "bch-mainnet").at(0).is_guessed);
  CHECK(chains_of("combo($A/0/*)", "bch-mainnet").size() == 2);
}

TEST_CASE("a key of another network, and a lone cosigner's, each name their cause") {
  check_refused("wpkh($A/0/*)", "another network", "btc-regtest");
  check_refused(with_version(key_a, "043587cf"), "another network");
  check_refused(with_version(key_a, "019da462"), "for Litecoin");
  check_refused(bip84_key, "SegWit", "bch-mainnet");
  check_refused("wpkh($A/0/*)", "no SegWit", "bch-mainnet");
  check_refused("addr(2Mww8dCYPUpKHofjgcXcBCEGmniw9CoaiD2)", "another network");
  for (const char* version : {"0295b43f", "02aa7ed3"})
    check_refused(with_version(key_a, version), "cosigner");
  for (const char* version : {"024289ef", "02575483"})
    check_refused(with_version(key_a, version), "cosigner", "btc-signet");
  bytes bip48 = decode_base58_check(key_a).value();
  std::ranges::copy(from_hex("80000002").value(), bip48.begin() + 9);
  check_refused(encode_base58_check(bip48), "cosigner");
  CHECK(chains_of(with_version(encode_base58_check(bip48), "049d7cb2")).size() == 2);
  check_refused(key_a.substr(0, 110) + 'x', "wrong checksum");
  check_refused(key_a.substr(0, 100), "111 characters");
}

TEST_CASE("a checksum is of the text as it was given, in either spelling of hardening") {
  const std::string with_h = checksummed("wpkh([deadbeef/84h/0h/0h]$A/0/*)");
  const std::string with_mark = checksummed("wpkh([deadbeef/84'/0'/0']$A/0/*)");
  CHECK(chains_of(with_h).at(0).descriptor == with_h);
  CHECK(chains_of(with_mark).at(0).descriptor == with_h);
  check_refused(wallet::replacing(with_mark, "'", "h"), "checksum is wrong");
}

TEST_CASE("what is not supported is refused by name") {
  check_refused("wsh(and_v(v:pk($A/0/*),older(144)))", "and_v() is Miniscript");
  check_refused("wsh(thresh(1,pk($A/0/*)))", "thresh() is Miniscript");
  check_refused("tr(musig($A,$B)/0/*)", "musig()");
  check_refused("sp($A,$B)", "sp()");
  check_refused("rawtr($X)", "rawtr()");
  check_refused("wpkh(@0/**)", "wallet policies");
  check_refused("wpkh($A/0/*)?bh=800000", "annotations");
  check_refused("wpkh($A/0/*", "does not end");
  check_refused("wpkh($A/0/*))", "step of a path");
  check_refused("$A(", "does not end");
  check_refused("$A()", "this kind of script");
  check_refused("bc1qcr8te4kr609gcawutmrza0j4xv80jy8z306fyu", "addr(ADDRESS)");
  check_refused(R"({"name": "x"})", "no export of");
  check_refused(R"({"descriptor": "$A)", "not valid JSON");
  check_refused("QklFMQKXwz2", "encrypted");
  check_refused("# nothing\n", "empty");
}

TEST_CASE("private keys and seeds are refused wherever they stand") {
  const std::string seed =
      fmt::format("{} about", fmt::join(std::vector<std::string>(11, "abandon"), " "));
  for (const std::string& text :
       {private_key, private_key.substr(0, 105), wif_key, x_key, "wpkh($A/0/*)\n# " + private_key,
        with_version(private_key, "019d9cfe"),
        std::string{R"({"wallet_type": "standard", "keystore": {"xpub": "$A", "xprv": "U2Vj"}})"},
        std::string{R"({"wallet_type": "imported", "keystore": {"keypairs": {"02": "U2Vj"}}})"}}) {
    check_refused(text, "private key");
  }
  for (const std::string& text :
       {seed, wallet::replacing(seed, " ", "\n7. "),
        std::string{
            R"({"wallet_type": "standard", "keystore": {"xpub": "$A", "seed": "U2Vj"}})"}}) {
    check_refused(text, "seed");
  }
}

TEST_CASE("a file's name is not taken for a seed, however many words it has") {
  CHECK_THROWS_WITH(wallet::wallet_text_of("a/b c d/e-f-g/h i j/k l m.txt"),
                    doctest::Contains{"no file that can be read"});
}

TEST_CASE("nesting, keys, steps and length have limits") {
  check_refused(fmt::format("{}pk($A){}", fmt::join(std::vector<std::string>(100'000, "sh("), ""),
                            std::string(100'000, ')')),
                "cannot be nested");
  CHECK(chains_of("pk($A/0/1/2/3/4/5/6/7/8/9/*)").size() == 1);
  check_refused("pk($A/0/1/2/3/4/5/6/7/8/9/10/*)", "at most 10 steps");
  std::string lines;
  for (std::size_t line = 0; line < wallet::keys_max; ++line)
    lines += fmt::format("raw({:08x})\n", line);
  CHECK(chains_of(lines).size() == wallet::keys_max);
  check_refused(lines + "raw(51)", "at most 1000 keys");
  check_refused(std::string(wallet::text_bytes_max + 1, ' '), "at most 4000000 bytes");
}

TEST_CASE("Sparrow's file lists each script twice, and is read however it was saved") {
  const std::string file = fmt::format(
      "# Receive and change descriptor (BIP389):\n{}\n\n# Receive descriptor:\n{}\n\nChange: {}\n",
      checksummed("wpkh($A/<0;1>/*)"), checksummed("wpkh($A/0/*)"), checksummed("wpkh($A/1/*)"));
  std::string wide = "\xff\xfe";
  for (const char letter : file) wide.append({letter, '\0'});
  for (const std::string& saved :
       {file, "\xef\xbb\xbf" + wallet::replacing(file, "\n", "\xc2\xa0\r\n"), wide,
        std::string{"\"WPKH( $A/**)\""}}) {
    CHECK(descriptors_of(saved) == both_chains("wpkh($A/%/*)"));
  }
  check_refused(file + "wpkh($A/2h/*)", "line 8 of the wallet");
}

TEST_CASE("Specter means both chains, and Core says which is which") {
  for (const char* path : {"", "/0/*", "/{0,1}/*"}) {
    const nlohmann::json file{{"label", "seed"},
                              {"descriptor", checksummed(fmt::format("wpkh($A{})", path))}};
    CHECK(descriptors_of(file.dump()) == both_chains("wpkh($A/%/*)"));
  }
  const std::string core =
      R"x({"descriptors": [{"desc": "pkh($A/1/*)", "internal": false, "next": 3000},
                                               {"desc": "pkh($B/*)", "internal": true}]})x";
  CHECK(descriptors_of(core) == with_keys("pkh($A/1/*) change:pkh($B/*)"));
  CHECK(chains_of(core).at(0).issued == 3000);
}

TEST_CASE("Coldcard's files give accounts and not the master, and their first address is checked") {
  nlohmann::json file{{"xpub", bip86_key},
                      {"bip84", {{"xpub", key_a}, {"first", first_address("wpkh($A/0/*)")}}},
                      {"bip44", {{"xpub", key_b}, {"first", first_address("pkh($B/0/*)")}}},
                      {"bip48_2", {{"xpub", bip86_key}}}};
  CHECK(descriptors_of(file.dump(2)) ==
        both_chains("wpkh($A/%/*)") + ' ' + both_chains("pkh($B/%/*)"));
  file["bip44"]["first"] = first_address("pkh($B/1/*)");
  check_refused(file.dump(), "first address is not the one");

  const std::string keys = "Derivation: m/48'/0'/0'/2'\n0F056943: $A\n6BA6CFD0: $B\n";
  CHECK(descriptors_of("# Setup\nName: (ours)\nPolicy: 1 of 2\nFormat: P2SH-P2WSH\n" + keys) ==
        both_chains("sh(wsh(sortedmulti(1,$A/%/*,$B/%/*)))"));
  CHECK(descriptors_of("policy: 2/2\n" + keys) == both_chains("sh(sortedmulti(2,$A/%/*,$B/%/*))"));
  check_refused("Policy: 2 of 3\n" + keys, "number of cosigners");
  check_refused("Policy: 2 of 2\nSorted: no\n" + keys, "line 2");
  check_refused("0F056943: $A\n", "Policy");
}

TEST_CASE("a BSMS record has its paths and its first address") {
  const auto record = [](const char* paths, const std::string& first) {
    return fmt::format("BSMS 1.0\n{}\n{}\n{}\n", checksummed("wsh(sortedmulti(2,$A/**,$B/**))"),
                       paths, first);
  };
  const std::string first = first_address("wsh(sortedmulti(2,$A/0/*,$B/0/*))");
  CHECK(descriptors_of(record("/0/*,/1/*", first)) ==
        both_chains("wsh(sortedmulti(2,$A/%/*,$B/%/*))"));
  CHECK(chains_of(record("", first)).size() == 2);
  check_refused(record("/2/*,/3/*", first), "first address is not the one");
  check_refused(record("/0/*,/1/*", first), "another network", "ltc-mainnet");
}

TEST_CASE("Electrum's and Electron Cash's files") {
  nlohmann::json single{{"wallet_type", "standard"},
                        {"keystore", {{"xpub", key_a}, {"xprv", nullptr}}}};
  single["addresses"]["receiving"] = {first_address("pkh($A/0/*)")};
  CHECK(descriptors_of(single.dump() + R"(,{"op": "add"})") == both_chains("pkh($A/%/*)"));
  CHECK(descriptors_of(single.dump(), "bch-mainnet") == both_chains("pkh($A/%/*)"));
  single["keystore"]["xpub"] = key_b;
  check_refused(single.dump(), "first address is not the one");

  for (const auto& [version, form] :
       std::map<std::string, std::string>{{"0488b21e", "sh(sortedmulti(1,$A/%/*,$B/%/*))"},
                                          {"0295b43f", "sh(wsh(sortedmulti(1,$A/%/*,$B/%/*)))"},
                                          {"02aa7ed3", "wsh(sortedmulti(1,$A/%/*,$B/%/*))"}}) {
    const nlohmann::json shared{{"wallet_type", "1of2"},
                                {"x1/", {{"xpub", with_version(key_a, version)}}},
                                {"x2", {{"xpub", with_version(key_b, version)}}}};
    CHECK(descriptors_of(shared.dump()) == both_chains(form));
  }
  const std::string address = first_address("pkh($A)");
  CHECK(descriptors_of(R"({"wallet_type": "imported", "addresses": {")" + address + R"(": {}}})") ==
        "addr(" + address + ")");
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test
