#include "messages/wallet/descriptor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "messages/chain/address.hpp"
#include "messages/chain/address_encodings.hpp"
#include "messages/chain/script.hpp"
#include "messages/chain/text.hpp"

namespace dovetail::wallet {
namespace {

using core = script_recipe::core;

constexpr std::string_view descriptor_alphabet =
    R"(0123456789()[],'/*abcdefgh@:$%{}IJKLMNOPQRSTUVWXYZ&+-.;<=>?!^_|~ijklmnopqrstuvwxyzABCDEFGH`#"\ )";
/// In the order of `core`.
constexpr std::array<std::string_view, 7> core_names{"pk",    "pkh",         "wpkh", "tr",
                                                     "multi", "sortedmulti", "raw"};

/// `name(inside)`.
struct function_call {
  explicit function_call(std::string_view text) {
    text = trim(text);
    const std::size_t open = text.find('(');
    if (open == text.npos) throw wallet_error{"a script such as wpkh(KEY) is expected here"};
    if (!text.ends_with(')')) throw wallet_error{"the descriptor does not end with its last )"};
    name = to_lower(trim(text.substr(0, open)));
    inside = trim(text.substr(open + 1, text.size() - open - 2));
  }

  std::string name;
  std::string_view inside;
};

wallet_error unsupported(std::string_view name) {
  // Only a short word is shown, so that a key which stands in its place is not.
  constexpr std::size_t name_characters_max = 20;
  const bool is_name =
      !name.empty() && name.size() <= name_characters_max &&
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_:") == name.npos;
  const bool is_miniscript =
      name.find(':') != name.npos || name.starts_with("and") || name.starts_with("or_") ||
      name.starts_with("pk_") || name == "thresh" || name == "older" || name == "after" ||
      name.starts_with("sha") || name.starts_with("hash") || name == "ripemd160";
  return wallet_error{fmt::format(
      "{}{} not supported: there are pk, pkh, wpkh, sh, wsh, multi, sortedmulti, tr with one key, "
      "combo, addr and raw",
      is_name ? fmt::format("{}() is", name) : "this kind of script is",
      is_miniscript ? " Miniscript, which is" : "")};
}

/// One descriptor as it is written. It nests three deep at most, so nothing here recurses.
class written_descriptor {
public:
  written_descriptor(std::string_view text, const network& net, pathless meaning)
      : net_{net}, meaning_{meaning}, call_{text} {
    recipe_.in_sh = call_.name == "sh";
    if (recipe_.in_sh) call_ = function_call{call_.inside};
    recipe_.in_wsh = call_.name == "wsh";
    if (recipe_.in_wsh) call_ = function_call{call_.inside};
    check_place();
    if (call_.name == "addr" || call_.name == "raw") {
      read_script();
    } else {
      read_keys();
    }
  }

  std::size_t path_count() const {
    std::size_t count = 1;
    for (const key_expression& key : keys_) {
      if (key.path_count() > 1 && count > 1 && key.path_count() != count) {
        throw wallet_error{"the steps like <0;1> of one descriptor must be equally long"};
      }
      count = std::max(count, key.path_count());
    }
    return count;
  }
  std::size_t key_count() const { return std::max<std::size_t>(keys_.size(), 1) * path_count(); }

  void add_chains(std::size_t path, std::vector<script_chain>& chains) const {
    script_chain chain;
    std::vector<std::string> arguments;
    if (recipe_.threshold > 0) arguments.push_back(std::to_string(recipe_.threshold));
    if (keys_.empty()) arguments.emplace_back(call_.inside);
    for (const key_expression& key : keys_) {
      if (key.is_ranged() && !chain.is_ranged()) chain.path_prefix = key.steps_text(path);
      chain.keys.push_back(key.derive(path));
      arguments.push_back(key.text(path));
    }
    chain.is_change = path_count() > 1 ? path == 1 : ('/' + chain.path_prefix).ends_with("/1/");
    for (const script_recipe& recipe : recipes()) {
      std::string text = fmt::format(
          "{}({})",
          keys_.empty() ? call_.name : core_names.at(static_cast<std::size_t>(recipe.inner)),
          fmt::join(arguments, ","));
      if (recipe.in_wsh) text = fmt::format("wsh({})", text);
      if (recipe.in_sh) text = fmt::format("sh({})", text);
      chain.descriptor = fmt::format("{}#{}", text, descriptor_checksum(text));
      chain.recipe = recipe;
      chains.push_back(chain);
    }
  }

private:
  void check_place() {
    const std::string& name = call_.name;
    const auto* known = std::ranges::find(core_names, name);
    const bool is_other = name == "sh" || name == "wsh" || name == "combo" || name == "addr";
    if (known == core_names.end() && !is_other) throw unsupported(name);
    if (!is_other) recipe_.inner = static_cast<core>(known - core_names.begin());
    const bool is_outermost = is_other || name == "tr" || name == "raw";
    if ((is_outermost && recipe_.in_sh) || ((is_outermost || name == "wpkh") && recipe_.in_wsh)) {
      throw wallet_error{
          fmt::format("{}() cannot be nested in {}()", name, recipe_.in_wsh ? "wsh" : "sh")};
    }
    if (is_segwit() && net_.family == chain_family::bch) {
      throw wallet_error{fmt::format("{}() is for another network: {} has no SegWit",
                                     recipe_.in_wsh ? "wsh" : name, net_.name),
                         true};
    }
  }

  bool is_segwit() const {
    return recipe_.in_wsh || recipe_.inner == core::wpkh || recipe_.inner == core::tr;
  }

  void read_script() {
    if (call_.name == "raw") {
      recipe_.script = from_hex(call_.inside).value_or(bytes{});
      if (!recipe_.script.empty() && recipe_.script.size() <= script_bytes_max) return;
      throw wallet_error{fmt::format("raw() holds 1 to {} pairs of hex digits", script_bytes_max)};
    }
    try {
      recipe_.script = address_to_script(call_.inside, net_);
    } catch (const address_error& problem) {
      // Its own text quotes what it was given, and that may be a key.
      throw wallet_error{problem.other_network()
                             ? "addr() holds an address of another network than " + net_.name
                             : "addr() holds no address: look for a mistyped character",
                         problem.other_network()};
    }
  }

  void read_keys() {
    if (recipe_.inner == core::tr && call_.inside.find(',') < call_.inside.find('(')) {
      throw wallet_error{"tr() with a script tree is not supported: only tr(KEY) is"};
    }
    if (const std::size_t open = call_.inside.find('('); open != call_.inside.npos) {
      const std::string_view before = call_.inside.substr(0, open);
      if (before.ends_with("musig")) throw unsupported("musig");
      throw wallet_error{fmt::format("{}() holds keys, and no script", call_.name)};
    }
    auto arguments = split_at(call_.inside, ',');
    const bool is_multisig = recipe_.inner == core::multi || recipe_.inner == core::sortedmulti;
    if (is_multisig) {
      read_threshold(arguments.front(), arguments.size() - 1);
      arguments.erase(arguments.begin());
    } else if (arguments.size() != 1) {
      throw wallet_error{fmt::format("{}() holds one key", call_.name)};
    }
    std::size_t script_bytes = 3;
    for (const std::string_view argument : arguments) {
      const std::size_t size = keys_.emplace_back(argument, net_, meaning_).size_bytes();
      if (size == 32 && recipe_.inner != core::tr) {
        throw wallet_error{"only tr() takes a key of 64 hex digits"};
      }
      if (size > 33 && is_segwit()) throw wallet_error{"SegWit takes no uncompressed key"};
      script_bytes += 1 + size;
    }
    constexpr std::size_t redeem_script_bytes_max = 520;
    if (recipe_.in_sh && !recipe_.in_wsh && script_bytes > redeem_script_bytes_max) {
      throw wallet_error{"sh() holds at most 520 bytes, which is 15 compressed keys"};
    }
  }

  void read_threshold(std::string_view text, std::size_t key_count) {
    const std::size_t most = recipe_.in_sh || recipe_.in_wsh ? 20 : 3;
    if (key_count > most) {
      throw wallet_error{
          fmt::format("{}() has at most 3 keys alone, 15 in sh() and 20 in wsh()", call_.name)};
    }
    const std::uint32_t threshold = whole_number(text).value_or(0);
    if (threshold < 1 || threshold > key_count) {
      throw wallet_error{fmt::format(
          "{}() starts with how many must sign, from 1 to the number of its keys", call_.name)};
    }
    recipe_.threshold = static_cast<std::uint8_t>(threshold);
  }

  std::vector<script_recipe> recipes() const {
    if (call_.name != "combo") return {recipe_};
    std::vector<script_recipe> all{{.inner = core::pk}, {.inner = core::pkh}};
    if (keys_.front().size_bytes() == 33 && net_.family != chain_family::bch) {
      all.push_back({.inner = core::wpkh});
      all.push_back({.inner = core::wpkh, .in_sh = true});
    }
    return all;
  }

  const network& net_;
  pathless meaning_;
  /// The innermost one.
  function_call call_;
  script_recipe recipe_;
  std::vector<key_expression> keys_;
};

}  // namespace

std::string descriptor_checksum(std::string_view descriptor) {
  bytes symbols;
  std::uint8_t groups = 0;
  for (std::size_t count = 0; const char letter : descriptor) {
    const std::size_t position = descriptor_alphabet.find(letter);
    if (position == descriptor_alphabet.npos) {
      throw wallet_error{fmt::format(
          "character {} of the descriptor is not plain ASCII, as a curly apostrophe is not",
          count + 1)};
    }
    symbols.push_back(static_cast<std::uint8_t>(position % 32));
    groups = static_cast<std::uint8_t>(3 * groups + position / 32);
    if (++count % 3 == 0 || count == descriptor.size()) symbols.push_back(std::exchange(groups, 0));
  }
  return encode_descriptor_checksum(symbols);
}

std::string_view without_checksum(std::string_view descriptor) {
  const std::size_t mark = descriptor.find('#');
  const std::string_view body = trim(descriptor.substr(0, mark));
  const std::string expected = descriptor_checksum(body);
  if (mark == descriptor.npos) return body;
  const std::string_view given = trim(descriptor.substr(mark + 1));
  if (given.size() != expected.size()) {
    throw wallet_error{fmt::format(
        "a descriptor's checksum has 8 characters after #, and this one has {}", given.size())};
  }
  if (given == expected) return body;
  // The right one is not shown, or people would paste it in and keep the mistake.
  throw wallet_error{
      "the descriptor's checksum is wrong: it was mistyped, cut or edited, so copy it again (even "
      "to change h to ' changes the checksum)"};
}

std::vector<script_chain> descriptor_reader::read(std::string_view descriptor, pathless meaning) {
  const std::string_view body = without_checksum(descriptor);
  if (body.find(")?") != body.npos) {
    throw wallet_error{
        "annotations such as ?bh= are not supported: leave them and the checksum out"};
  }
  const written_descriptor written{body, *net_, meaning};
  keys_ += written.key_count();
  if (keys_ > keys_max) {
    throw wallet_error{fmt::format(
        "a wallet has at most {} keys and addresses, where a key counts once for each path",
        keys_max)};
  }
  std::vector<script_chain> chains;
  for (std::size_t path = 0; path < written.path_count(); ++path) written.add_chains(path, chains);
  return chains;
}

}  // namespace dovetail::wallet
