#include "messages/wallet/wallet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "messages/chain/saved_text.hpp"
#include "messages/chain/text.hpp"
#include "messages/wallet/exports.hpp"

namespace dovetail::wallet {
namespace {

wallet_error seed_error() {
  return wallet_error{
      "this holds a seed, which Dovetail never takes: export the wallet's public key or its "
      "public descriptors instead"};
}

/// Whether JSON has text under this key.
bool has_text_under(std::string_view json, std::string_view key) {
  const std::string quoted = fmt::format("\"{}\"", key);
  for (std::size_t at = json.find(quoted); at != json.npos; at = json.find(quoted, at + 1)) {
    const std::string_view rest = trim(json.substr(at + quoted.size(), 20));
    if (!rest.starts_with(':')) continue;
    const std::string_view value = trim(rest.substr(1));
    if (value.starts_with('"') && !value.starts_with("\"\"")) return true;
  }
  return false;
}

void refuse_plain_secrets(std::string_view text) {
  constexpr std::size_t seed_words_min = 12;
  constexpr std::size_t seed_word_bytes_max = 30;
  const auto is_in_word = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || (letter & 0x80) != 0;
  };
  std::size_t words = 0;
  std::size_t longest = 0;
  for (auto at = text.begin(); at != text.end();) {
    const auto first = std::find_if(at, text.end(), is_in_word);
    at = std::find_if_not(first, text.end(), is_in_word);
    const std::string_view word{first, at};
    if (is_private_key(word)) throw private_key_error();
    words += word.empty() || whole_number(word) ? 0 : 1;
    longest = std::max(longest, word.size());
  }
  // Electrum keeps these encrypted if it has a password, and they are secrets even so.
  if (has_text_under(text, "xprv")) throw private_key_error();
  if (has_text_under(text, "seed") || has_text_under(text, "mnemonic")) throw seed_error();
  if (words >= seed_words_min && longest <= seed_word_bytes_max &&
      text.find_first_of("({#/") == text.npos) {
    throw seed_error();
  }
  if (trim(text).size() == 64 && from_hex(trim(text))) throw private_key_error();
}

std::string plain_wallet(std::string_view text) {
  if (text.size() > text_bytes_max) {
    throw wallet_error{fmt::format(
        "a wallet has at most {} bytes: give its descriptor or its public key", text_bytes_max)};
  }
  std::string plain = plain_text(text);
  refuse_plain_secrets(plain);
  return plain;
}

}  // namespace

void refuse_secrets(std::string_view text) { plain_wallet(text); }

std::vector<script_chain> read_wallet(std::string_view text, const network& net) {
  const std::string plain = plain_wallet(text);
  const std::string_view content = trim(plain);
  // This is "BIE" in Base64, with which Electrum starts a file that it has encrypted.
  if (content.starts_with("QklF")) {
    throw wallet_error{"this wallet file is encrypted: give its master public key instead"};
  }
  const std::string_view after_bracket = content.starts_with('[') ? trim(content.substr(1)) : "";
  chain_list found{net};
  if (content.starts_with('{') || after_bracket.starts_with('{') ||
      after_bracket.starts_with('"')) {
    read_json_export(content, found);
  } else {
    read_text_export(content, found);
  }
  return std::move(found).take();
}

std::string wallet_text_of(const std::string& argument) {
  std::ifstream file{argument == "-" ? "/dev/stdin" : argument, std::ios::binary};
  if (file) {
    std::string text(text_bytes_max + 1, '\0');
    file.read(text.data(), std::ssize(text));
    text.resize(static_cast<std::size_t>(file.gcount()));
    if (!file.bad()) return text;
  }
  const int cause = errno;
  refuse_secrets(argument);
  // No key is this short or has a full stop. The name is not shown, in case it is a secret anyway.
  constexpr std::size_t key_characters_min = 60;
  const bool is_file_name = argument.find_first_of("({\n") == argument.npos &&
                            (argument.size() < key_characters_min ||
                             argument.find('.') != argument.npos || argument.starts_with('/'));
  if (!is_file_name) return argument;
  throw wallet_error{fmt::format(
      "the wallet is no descriptor or extended public key, and no file that can be read ({})",
      std::generic_category().message(cause))};
}

}  // namespace dovetail::wallet
