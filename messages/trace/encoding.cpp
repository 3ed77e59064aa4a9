#include "messages/trace/encoding.hpp"

namespace dovetail::trace {
namespace {

template <class T>
concept byte_array = std::is_same_v<T, std::array<std::uint8_t, sizeof(T)>>;

class encoder {
public:
  encoder(bytes& out, bool bodies) : out_{out}, bodies_{bodies} {}

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      number(static_cast<std::int64_t>(value));
    } else if constexpr (instance_of<T, serial>) {
      put(value.value);
    } else if constexpr (duration_type<T>) {
      number(value.count());
    } else if constexpr (byte_array<T>) {
      out_.raw(value);
    } else if constexpr (instance_of<T, std::optional>) {
      put(value.has_value());
      if (value) put(*value);
    } else if constexpr (described_struct<T>) {
      for_each_field(value, [&](const char* /*name*/, const auto& field) { put(field); });
    } else if constexpr (!instance_of<T, opaque>) {
      put(value.size());
      for (const auto& item : value) put(item);
    }
  }
  void put(const hash256& hash) { out_.hash(hash); }
  void put(const height_set& heights) { put(heights.ranges()); }
  void put(const std::string& text) { out_.sized_bytes(as_byte_view(text)); }
  void put(const shared_bytes& body) { out_.sized_bytes(body && bodies_ ? *body : byte_view{}); }
  void put(const message& body) {
    put(body.type());
    body.visit([&](const auto& typed) { put(typed); });
  }
  void put(const outgoing& sent) {
    put(sent.to);
    put(sent.delay);
    put(sent.body);
  }

private:
  void number(std::int64_t value) {
    auto rest = (static_cast<std::uint64_t>(value) << 1U) ^ static_cast<std::uint64_t>(value >> 63);
    for (; rest >= 0x80; rest >>= 7U) out_.u8(static_cast<std::uint8_t>(rest | 0x80U));
    out_.u8(static_cast<std::uint8_t>(rest));
  }

  byte_writer out_;
  bool bodies_;
};

}  // namespace

void encode_record(bytes& out, const trace_record& record, bool bodies) {
  encoder plain{out, false};
  plain.put(record.time);
  plain.put(record.actor);
  plain.put(record.from);
  plain.put(record.received);
  // A body passes through several actors; it is kept once, where it comes in.
  encoder{out, bodies && record.actor.kind == actor_kind::node_connection}.put(record.sent);
}

}  // namespace dovetail::trace
