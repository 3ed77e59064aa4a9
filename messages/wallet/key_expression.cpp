#include "messages/wallet/key_expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "messages/chain/codec.hpp"
#include "messages/chain/text.hpp"

namespace dovetail::wallet {
namespace {

constexpr std::size_t origin_steps_max = 255;

/// With `first_hardened` added if it is hardened.
std::uint32_t step_number(std::string_view step) {
  if (step.ends_with('H')) throw wallet_error{"a hardened step ends with h or ', and not with H"};
  const bool is_hardened = step.ends_with('h') || step.ends_with('\'');
  const auto number = whole_number(step.substr(0, step.size() - (is_hardened ? 1 : 0)));
  if (!number || *number >= first_hardened) {
    throw wallet_error{
        fmt::format("each step of a path is a number from 0 to {}", first_hardened - 1)};
  }
  return *number + (is_hardened ? first_hardened : 0);
}

wallet_error hardened_step_error() {
  return wallet_error{
      "a hardened step follows a public key, and only the private key can take it: export the "
      "account's own key, which comes after the last hardened step"};
}

std::uint32_t public_step(std::string_view step) {
  const std::uint32_t number = step_number(step);
  if (number >= first_hardened) throw hardened_step_error();
  return number;
}

bytes with_parity(const bytes& key) {
  bytes whole;
  if (key.size() == 32) whole.push_back(2);
  byte_writer{whole}.raw(key);
  return whole;
}

}  // namespace

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != text.npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(trim(text.substr(0, end)));
  }
  return parts;
}

std::optional<std::uint32_t> whole_number(std::string_view digits) {
  std::uint32_t number = 0;
  const char* end = digits.data() + digits.size();
  const auto read = std::from_chars(digits.data(), end, number);
  return read.ec == std::errc{} && read.ptr == end ? std::optional{number} : std::nullopt;
}

key_expression::key_expression(std::string_view text, const network& net, pathless meaning) {
  if (text.starts_with('[')) {
    const std::size_t end = text.find(']');
    if (end == text.npos) throw wallet_error{"a key's origin has no closing ]"};
    read_origin(text.substr(1, end - 1));
    text.remove_prefix(end + 1);
  }
  if (text.find_first_of("[]") != text.npos) {
    throw wallet_error{"a key may have one origin, in [ and ] before it"};
  }
  std::vector<std::string_view> parts = split_at(text, '/');
  if (parts[0].empty()) throw wallet_error{"a key is missing"};
  if (parts[0].starts_with('@')) {
    throw wallet_error{"wallet policies are not supported: write each key in place of its @"};
  }
  if (auto key = from_hex(parts[0])) {
    if (!is_public_key(with_parity(*key))) throw wallet_error{"a key in hex is not a public key"};
    if (parts.size() > 1) throw wallet_error{"only an extended key can have a path after it"};
    hex_key_ = std::move(*key);
    return;
  }
  extended_ = extended_key::parse(parts[0], net);
  if (parts.size() == 1 && meaning == pathless::both_chains) parts.emplace_back("**");
  if (parts.back() == "**") {
    parts.back() = "<0;1>";
    parts.emplace_back("*");
  }
  for (const std::string_view step : std::span{parts}.subspan(1)) read_step(step);
}

void key_expression::read_origin(std::string_view inside) {
  const auto parts = split_at(inside, '/');
  const auto fingerprint = from_hex(parts[0]);
  if (!fingerprint || fingerprint->size() != 4) {
    throw wallet_error{"a key's origin starts with a fingerprint of 8 hex digits"};
  }
  if (parts.size() - 1 > origin_steps_max) {
    throw wallet_error{fmt::format("a key's origin has at most {} steps", origin_steps_max)};
  }
  origin_ = '[' + to_hex(*fingerprint);
  for (const std::string_view step : std::span{parts}.subspan(1)) {
    const std::uint32_t number = step_number(step);
    origin_ += fmt::format("/{}{}", number % first_hardened, number >= first_hardened ? "h" : "");
  }
  origin_ += ']';
}

void key_expression::read_step(std::string_view step) {
  if (is_ranged_) throw wallet_error{"* must be the last step of a path"};
  if (step == "*h" || step == "*'") throw hardened_step_error();
  is_ranged_ = step == "*";
  if (is_ranged_) return;
  if (steps_.size() == steps_max) {
    throw wallet_error{fmt::format("at most {} steps may follow a key", steps_max)};
  }
  if (!step.starts_with('<')) return steps_.push_back(public_step(step));
  if (!choices_.empty()) throw wallet_error{"a key may have only one step like <0;1>"};
  const auto entries = split_at(step.substr(1, step.size() - 2), ';');
  if (!step.ends_with('>') || entries.size() < 2 || entries.size() > keys_max) {
    throw wallet_error{
        fmt::format("a step like <0;1> has 2 to {} numbers, and ends with >", keys_max)};
  }
  for (const std::string_view entry : entries) {
    const std::uint32_t number = public_step(entry);
    if (std::ranges::count(choices_, number) > 0) {
      throw wallet_error{"a step like <0;1> has a number twice"};
    }
    choices_.push_back(number);
  }
  choice_step_ = steps_.size();
  steps_.push_back(0);
}

std::vector<std::uint32_t> key_expression::steps(std::size_t path) const {
  std::vector<std::uint32_t> taken = steps_;
  if (!choices_.empty()) taken.at(choice_step_) = choices_.at(path);
  return taken;
}

chain_key key_expression::derive(std::size_t path) const {
  if (!extended_) return {{}, with_parity(hex_key_)};
  extended_key key = *extended_;
  for (const std::uint32_t step : steps(path)) key = key.child(step);
  return is_ranged_ ? chain_key{key, {}} : chain_key{{}, to_bytes(key.public_key())};
}

std::string key_expression::steps_text(std::size_t path) const {
  std::string written;
  for (const std::uint32_t step : steps(path)) written += fmt::format("{}/", step);
  return written;
}

std::string key_expression::text(std::size_t path) const {
  if (!extended_) return origin_ + to_hex(hex_key_);
  std::string written = fmt::format("{}{}/{}*", origin_, extended_->text(), steps_text(path));
  if (!is_ranged_) written.resize(written.size() - 2);
  return written;
}

}  // namespace dovetail::wallet
