#pragma once

// Lists a struct's fields once, for JSON and for the trace format.

#include <boost/core/demangle.hpp>
#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>
#include <boost/describe/enum_from_string.hpp>
#include <boost/describe/enum_to_string.hpp>
#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>
#include <chrono>
#include <nlohmann/json.hpp>

#include "messages/chain/hash.hpp"
#include "messages/chain/height_set.hpp"
#include "messages/serial.hpp"

#define DOVETAIL_FIELDS(type, ...) BOOST_DESCRIBE_STRUCT(type, (), (__VA_ARGS__))

namespace dovetail {

DOVETAIL_FIELDS(height_range, first, last)

/// Data that actors pass along but that no trace or report shows.
template <class T>
struct opaque {
  std::shared_ptr<T> value;
};

template <class T>
concept described_struct = boost::describe::has_describe_members<T>::value;
template <class T, template <class...> class Template>
concept instance_of = boost::mp11::mp_similar<T, Template<int>>::value;
template <class T>
concept duration_type = requires { typename T::period; };

/// Without its namespaces.
inline std::string plain_name(const std::type_info& type) {
  const std::string name = boost::core::demangle(type.name());
  return name.substr(name.rfind(':') + 1);
}

/// Calls `visit(name, field)` for each field in order.
template <class T, class Visit>
void for_each_field(T& object, Visit&& visit) {
  using members =
      boost::describe::describe_members<std::remove_const_t<T>, boost::describe::mod_public>;
  boost::mp11::mp_for_each<members>(
      [&](auto member) { visit(member.name, object.*member.pointer); });
}

/// Enumerators become their names, hashes hex, durations milliseconds and shared bytes hex.
template <class T>
nlohmann::json to_json(const T& value) {
  if constexpr (std::is_same_v<T, hash256>) {
    return value.hex();
  } else if constexpr (std::is_same_v<T, height_set>) {
    return to_json(value.ranges());
  } else if constexpr (std::is_same_v<T, shared_bytes>) {
    return value ? nlohmann::json(to_hex(*value)) : nlohmann::json{};
  } else if constexpr (instance_of<T, serial>) {
    return value.value;
  } else if constexpr (instance_of<T, opaque>) {
    return nullptr;
  } else if constexpr (instance_of<T, std::optional>) {
    return value ? dovetail::to_json(*value) : nlohmann::json{};
  } else if constexpr (duration_type<T>) {
    return std::chrono::duration<double, std::milli>{value}.count();
  } else if constexpr (std::is_enum_v<T>) {
    return boost::describe::enum_to_string(value, "unknown");
  } else if constexpr (described_struct<T>) {
    auto object = nlohmann::json::object();
    for_each_field(value, [&](const char* name, const auto& field) {
      object[name] = dovetail::to_json(field);
    });
    return object;
  } else if constexpr (std::ranges::range<T> && !std::is_same_v<T, std::string>) {
    auto list = nlohmann::json::array();
    for (const auto& item : value) list.push_back(dovetail::to_json(item));
    return list;
  } else {
    return value;
  }
}

}  // namespace dovetail
