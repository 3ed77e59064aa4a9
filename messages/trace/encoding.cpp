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

class decoder {
public:
  decoder(byte_view payload, const std::vector<std::size_t>& types) : in_{payload}, types_{types} {}

  template <class T>
  T get() {
    T value{};
    fill(value);
    return value;
  }

  message get_message() {
    const auto number = get<std::size_t>();
    if (number >= types_.size() || types_[number] >= message::types) {
      throw decode_error{"a message of unknown type"};
    }
    return boost::mp11::mp_with_index<message::types>(types_[number], [&](auto index) {
      return message{get<boost::mp11::mp_at<msg::all, decltype(index)>>()};
    });
  }

  void expect_end() const { in_.expect_end("the record"); }

private:
  template <class T>
  void fill(T& value) {
    if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(number());
    } else if constexpr (std::is_enum_v<T>) {
      const auto index = static_cast<std::size_t>(number());
      if (index >= boost::mp11::mp_size<boost::describe::describe_enumerators<T>>::value) {
        throw decode_error{"a value out of range"};
      }
      value = static_cast<T>(index);
    } else if constexpr (instance_of<T, serial>) {
      fill(value.value);
    } else if constexpr (duration_type<T>) {
      value = T{number()};
    } else if constexpr (byte_array<T>) {
      std::ranges::copy(in_.take(value.size()), value.begin());
    } else if constexpr (instance_of<T, std::optional>) {
      if (get<bool>()) value = get<typename T::value_type>();
    } else if constexpr (described_struct<T>) {
      for_each_field(value, [&](const char* /*name*/, auto& field) { fill(field); });
    } else if constexpr (!instance_of<T, opaque>) {
      // Grown item by item: the count is only a claim, and each item takes at least a byte.
      for (auto left = get<std::size_t>(); left > 0; --left) fill(value.emplace_back());
    }
  }
  void fill(hash256& hash) { hash = in_.hash(); }
  void fill(height_set& heights) { heights = height_set{get<std::vector<height_range>>()}; }
  void fill(std::string& text) { text = as_text(in_.sized_bytes()); }
  void fill(shared_bytes& body) {
    const byte_view data = in_.sized_bytes();
    if (!data.empty()) body = std::make_shared<const bytes>(to_bytes(data));
  }

  std::int64_t number() {
    std::uint64_t folded = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint8_t next = in_.u8();
      folded |= std::uint64_t{next & 0x7fU} << shift;
      if (next < 0x80) return static_cast<std::int64_t>((folded >> 1U) ^ (0 - (folded & 1U)));
    }
    throw decode_error{"a number of more than 64 bits"};
  }

  byte_reader in_;
  const std::vector<std::size_t>& types_;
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

trace_record decode_record(byte_view payload, const std::vector<std::size_t>& types) {
  decoder in{payload, types};
  trace_record record{in.get<instant>(), in.get<actor_id>(), in.get<actor_id>(), in.get_message()};
  for (auto left = in.get<std::size_t>(); left > 0; --left) {
    record.sent.push_back({in.get<actor_id>(), in.get<duration>(), in.get_message()});
  }
  in.expect_end();
  return record;
}

bool same_in_trace(const outgoing& a, const outgoing& b) {
  bytes first;
  bytes second;
  encoder{first, false}.put(a);
  encoder{second, false}.put(b);
  return first == second;
}

}  // namespace dovetail::trace
