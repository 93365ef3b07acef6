// The byte strings of one argument, in memory that no other thread can change or free.
#pragma once

#include <nanobind/nanobind.h>
#include <openssl/evp.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "bindings/python/native/openssl_errors.h"
#include "core/base/bytes.h"
#include "core/base/owned.h"

namespace convoy::python {

namespace nb = nanobind;

inline nb::handle item_at(const nb::tuple& items, std::size_t index) {
  PyObject* item = PyTuple_GetItem(items.ptr(), static_cast<Py_ssize_t>(index));
  if (!item) throw nb::python_error();
  return item;
}

inline Owned<EVP_MD> fetch_hash(const char* name) {
  Owned<EVP_MD> hash(EVP_MD_fetch(nullptr, name, nullptr));
  if (hash && EVP_MD_get_size(hash.get()) > 0) return hash;
  ERR_clear_error();
  throw std::invalid_argument(std::string("OpenSSL has no hash named '") + name + "'");
}

// A `bytes` is read in place, since neither it nor the tuple can change. Any other buffer is copied.
class Inputs {
 public:
  // Needs the interpreter's lock. `items` must outlive this.
  Inputs(const char* name, const nb::tuple& items, std::size_t count) : views_(count) {
    for (std::size_t i = 0; i < count; ++i) {
      PyObject* item = item_at(items, i).ptr();
      if (PyBytes_Check(item)) {
        views_[i] = Bytes(reinterpret_cast<const std::uint8_t*>(PyBytes_AS_STRING(item)), PyBytes_GET_SIZE(item));
      } else if (PyObject_CheckBuffer(item)) {
        views_[i] = copy_of(item);
      } else {
        nb::raise_type_error("%s[%zu] must be bytes-like, not %s", name, i, Py_TYPE(item)->tp_name);
      }
    }
  }

  Bytes operator[](std::size_t index) const { return views_[index]; }

  void replace_with_digests(const EVP_MD* hash) {
    const std::size_t size = EVP_MD_get_size(hash);
    const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
    std::uint8_t* digest = owned_.emplace_back(views_.size() * size).data();
    for (Bytes& view : views_) {
      if (!context || !EVP_DigestInit_ex2(context.get(), hash, nullptr) ||
          !EVP_DigestUpdate(context.get(), view.data(), view.size()) ||
          !EVP_DigestFinal_ex(context.get(), digest, nullptr)) {
        throw std::runtime_error("OpenSSL could not hash a message" + take_openssl_error());
      }
      view = Bytes(digest, size);
      digest += size;
    }
  }

 private:
  Bytes copy_of(PyObject* item) {
    Py_buffer buffer;
    if (PyObject_GetBuffer(item, &buffer, PyBUF_FULL_RO) != 0) throw nb::python_error();
    const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> held(&buffer, PyBuffer_Release);
    SecretVector<std::uint8_t>& copy = owned_.emplace_back(buffer.len);
    if (!copy.empty() && PyBuffer_ToContiguous(copy.data(), &buffer, buffer.len, 'C') != 0) throw nb::python_error();
    return copy;
  }

  std::vector<Bytes> views_;
  std::vector<SecretVector<std::uint8_t>> owned_;
};

}  // namespace convoy::python
