// The module convoy._openssl, which reads keys. It is apart from convoy._library so that it can load OpenSSL's
// configuration before libconvoy is looked for. A Convoy that the configuration names then serves the package too, and
// the process has one engine, under the host's settings.
#include <nanobind/nanobind.h>

#include "bindings/python/native/key_reader.h"
#include "core/base/errors.h"

namespace nb = nanobind;

namespace convoy::python {
namespace {

std::string_view text_of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* letters = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!letters) throw nb::python_error();
  return {letters, static_cast<std::size_t>(size)};
}

// A str, bytes or bytearray is read in place, since Python would not wipe a copy.
Bytes view_of(nb::handle data) {
  const auto view = [](const auto& whole) {
    return Bytes(reinterpret_cast<const std::uint8_t*>(whole.data()), whole.size());
  };
  if (nb::isinstance<nb::str>(data)) return view(text_of(data));
  return nb::isinstance<nb::bytes>(data) ? view(nb::cast<nb::bytes>(data)) : view(nb::cast<nb::bytearray>(data));
}

// `data` is a convoy._key_formats.Frozen.
template <Algorithm wanted>
Key read_key(nb::handle data, nb::handle password) {
  const ErrorsDropped errors_dropped;
  if (!nb::isinstance<nb::tuple>(data)) return read_encoded_key(wanted, view_of(data), view_of(password));
  Jwk jwk;
  for (const nb::handle member : nb::borrow<nb::tuple>(data)) jwk.emplace(text_of(member[0]), text_of(member[1]));
  return read_jwk(wanted, jwk);
}

}  // namespace
}  // namespace convoy::python

NB_MODULE(_openssl, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace convoy::python;
  OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, nullptr);
  ERR_clear_error();
  nb::set_leak_warnings(false);  // A daemon thread may hold a function at exit.

  nb::class_<Key>(module, "Key")
      .def_ro("bits", &Key::bits)
      .def_ro("is_private", &Key::is_private)
      .def_prop_ro("point", [](const Key& key) { return nb::bytes(key.point.data(), key.point.size()); });
  module.def("read_p256", read_key<Algorithm::kP256>);
  module.def("read_rsa", read_key<Algorithm::kRsa>);
}
