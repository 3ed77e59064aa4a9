#include "messages/trace/decoding.hpp"

#include <fmt/format.h>

namespace dovetail::trace {
namespace {

using nlohmann::json;

/// Turns bytes into JSON by a schema, which is as untrusted as they are.
class schema_decoder {
public:
  schema_decoder(byte_view payload, const record_layout& layout)
      : in_{payload}, layout_{layout}, values_left_{values_per_byte_max * (payload.size() + 1)} {}

  std::int64_t number() {
    std::uint64_t folded = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint8_t next = in_.u8();
      folded |= std::uint64_t{next & 0x7fU} << shift;
      if (next < 0x80) return static_cast<std::int64_t>((folded >> 1U) ^ (0 - (folded & 1U)));
    }
    throw decode_error{"a number of more than 64 bits"};
  }

  json value(std::string_view type, int depth = 0) {
    if (depth > depth_max || values_left_-- == 0) throw decode_error{"a record without end"};
    if (type.ends_with('?')) {
      return number() != 0 ? value(type.substr(0, type.size() - 1), depth + 1) : json{};
    }
    if (type.ends_with("[]")) {
      auto items = json::array();
      for (auto left = number(); left > 0; --left) {
        items.push_back(value(type.substr(0, type.size() - 2), depth + 1));
      }
      return items;
    }
    if (type == "Signed") return number();
    if (type == "Unsigned") return static_cast<std::uint64_t>(number());
    if (type == "Bool") return number() != 0;
    if (type == "Microseconds") return to_json(duration{number()});
    if (type == "Hash") return in_.hash().hex();
    if (type == "Text") return as_text(in_.sized_bytes());
    if (type == "Bytes4") return to_bytes(in_.take(4));
    if (type == "Opaque") return nullptr;
    if (type == "Body") {
      const byte_view body = in_.sized_bytes();
      return body.empty() ? json{} : json(to_hex(body));
    }
    return named_value(type, depth);
  }

  stored_message message() {
    const auto index = static_cast<std::size_t>(number());
    if (index >= layout_.types.size()) throw decode_error{"a message of unknown type"};
    return {layout_.types[index], value(layout_.types[index])};
  }

  void expect_end() const { in_.expect_end("the record"); }

private:
  static constexpr int depth_max = 32;
  /// Empty structs and opaque fields take no bytes.
  static constexpr std::size_t values_per_byte_max = 16;

  json named_value(std::string_view type, int depth) {
    const json& enums = layout_.schema.at("enums");
    if (const auto names = enums.find(type); names != enums.end()) {
      return names->at(static_cast<std::size_t>(number())).get<std::string>();
    }
    auto object = json::object();
    for (const json& field : layout_.schema.at("structs").at(type)) {
      object[field.at(0).get<std::string>()] = value(field.at(1).get<std::string>(), depth + 1);
    }
    return object;
  }

  byte_reader in_;
  const record_layout& layout_;
  std::size_t values_left_;
};

/// The reverse of `to_json`.
template <class T>
void fill(T& value, const json& stored) {
  if constexpr (std::is_same_v<T, hash256>) {
    const auto hash = hash256::parse(stored.get_ref<const std::string&>());
    if (!hash) throw decode_error{"a malformed hash"};
    value = *hash;
  } else if constexpr (std::is_same_v<T, height_set>) {
    std::vector<height_range> ranges;
    fill(ranges, stored);
    value = height_set{ranges};
  } else if constexpr (std::is_same_v<T, shared_bytes> || instance_of<T, opaque>) {
    // No deciding actor looks at these.
  } else if constexpr (instance_of<T, serial>) {
    stored.get_to(value.value);
  } else if constexpr (instance_of<T, std::optional>) {
    if (!stored.is_null()) fill(value.emplace(), stored);
  } else if constexpr (duration_type<T>) {
    value = T{std::llround(stored.get<double>() * 1000)};
  } else if constexpr (std::is_enum_v<T>) {
    const auto& name = stored.get_ref<const std::string&>();
    if (!boost::describe::enum_from_string(name.c_str(), value)) {
      throw decode_error{fmt::format("a {} that this program lacks", plain_name(typeid(T)))};
    }
  } else if constexpr (described_struct<T>) {
    for_each_field(value, [&](const char* name, auto& field) {
      if (const auto found = stored.find(name); found != stored.end()) fill(field, *found);
    });
  } else if constexpr (instance_of<T, std::vector>) {
    for (const json& item : stored) fill(value.emplace_back(), item);
  } else {
    stored.get_to(value);
  }
}

template <class T>
T filled(const json& stored) {
  T value{};
  try {
    fill(value, stored);
  } catch (const json::exception&) {
    throw decode_error{"a field of the wrong type in " + plain_name(typeid(T))};
  }
  return value;
}

/// A field that only one side has is no difference.
bool agree(const json& recorded, const json& now) {
  if (recorded.is_object() && now.is_object()) {
    for (const auto& [name, value] : recorded.items()) {
      const auto found = now.find(name);
      if (found != now.end() && !agree(value, *found)) return false;
    }
    return true;
  }
  if (!recorded.is_array() || !now.is_array()) return recorded == now;
  return std::equal(recorded.begin(), recorded.end(), now.begin(), now.end(), agree);
}

}  // namespace

stored_record decode_record(byte_view payload, const record_layout& layout) {
  schema_decoder in{payload, layout};
  const auto actor = [&] { return filled<actor_id>(in.value("actor_id")); };
  try {
    stored_record record{instant{in.number()}, actor(), actor(), in.message()};
    for (auto left = in.number(); left > 0; --left) {
      record.sent.push_back({actor(), duration{in.number()}, in.message()});
    }
    in.expect_end();
    return record;
  } catch (const json::exception&) {
    throw decode_error{"a record that does not fit the trace's schema"};
  }
}

std::optional<message> to_message(const stored_message& stored) {
  for (std::size_t type = 0; type < message::types; ++type) {
    if (message_name(type) != stored.type) continue;
    return boost::mp11::mp_with_index<message::types>(type, [&](auto index) {
      return message{filled<boost::mp11::mp_at<msg::all, decltype(index)>>(stored.fields)};
    });
  }
  return std::nullopt;
}

bool matches(const stored_outgoing& recorded, const outgoing& sent) {
  return recorded.to == sent.to && recorded.delay == sent.delay &&
         recorded.body.type == message_name(sent.body.type()) &&
         agree(recorded.body.fields, message_to_json(sent.body));
}

}  // namespace dovetail::trace
