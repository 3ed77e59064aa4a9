#include "messages/trace/schema.hpp"

#include "messages/actors.hpp"

namespace dovetail::trace {
namespace {

/// The name of `T` in a schema. Structs and enums are added to `schema` on the way.
template <class T>
std::string type_in(nlohmann::json& schema) {
  if constexpr (std::is_same_v<T, bool>) {
    return "Bool";
  } else if constexpr (std::is_integral_v<T> || instance_of<T, serial>) {
    return std::is_signed_v<T> ? "Signed" : "Unsigned";
  } else if constexpr (std::is_same_v<T, duration>) {
    return "Microseconds";
  } else if constexpr (std::is_same_v<T, std::string>) {
    return "Text";
  } else if constexpr (std::is_same_v<T, hash256>) {
    return "Hash";
  } else if constexpr (std::is_same_v<T, std::array<std::uint8_t, 4>>) {
    return "Bytes4";
  } else if constexpr (std::is_same_v<T, shared_bytes>) {
    return "Body";
  } else if constexpr (instance_of<T, opaque>) {
    return "Opaque";
  } else if constexpr (std::is_same_v<T, height_set>) {
    return type_in<std::vector<height_range>>(schema);
  } else if constexpr (instance_of<T, std::optional>) {
    return type_in<typename T::value_type>(schema) + '?';
  } else if constexpr (std::is_enum_v<T>) {
    auto& names = schema["enums"][plain_name(typeid(T))] = nlohmann::json::array();
    boost::mp11::mp_for_each<boost::describe::describe_enumerators<T>>(
        [&](auto each) { names.push_back(each.name); });
    return plain_name(typeid(T));
  } else if constexpr (described_struct<T>) {
    auto fields = nlohmann::json::array();
    const T sample{};
    for_each_field(sample, [&]<class Field>(const char* name, const Field& /*field*/) {
      fields.push_back(nlohmann::json::array({name, type_in<Field>(schema)}));
    });
    auto& known = schema["structs"][plain_name(typeid(T))];
    if (!known.is_null() && known != fields) {
      throw std::logic_error{"two structs are called " + plain_name(typeid(T))};
    }
    known = std::move(fields);
    return plain_name(typeid(T));
  } else {
    return type_in<typename T::value_type>(schema) + "[]";
  }
}

template <class... Messages>
nlohmann::json schema_of(msg::list<Messages...> /*messages*/) {
  nlohmann::json schema;
  (type_in<Messages>(schema), ...);
  return schema;
}

}  // namespace

const nlohmann::json& current_schema() {
  static const nlohmann::json schema = schema_of(msg::all{});
  return schema;
}

}  // namespace dovetail::trace
