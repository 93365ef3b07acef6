// A call's arguments, in memory that no other thread can change or free.
#pragma once

#include <nanobind/nanobind.h>
#include <openssl/evp.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "bindings/python/native/key.h"
#include "bindings/python/native/openssl_errors.h"

namespace convoy::python {

namespace nb = nanobind;

// A tuple with a value for each item, or anything else as the one value for all.
class Argument {
 public:
  Argument(const char* name, nb::handle values)
      : name_(name), values_(values), size_(PyTuple_CheckExact(values.ptr()) ? PyTuple_Size(values.ptr()) : -1) {}

  const char* name() const { return name_; }
  bool is_for_all() const { return size_ < 0; }
  std::size_t size() const { return size_; }

  nb::handle operator[](std::size_t index) const {
    return is_for_all() ? values_ : nb::handle(PyTuple_GetItem(values_.ptr(), static_cast<Py_ssize_t>(index)));
  }

 private:
  const char* name_;
  nb::handle values_;
  Py_ssize_t size_;
};

// At least one of the arguments must be a tuple.
inline std::size_t count_items(std::span<const Argument> arguments) {
  const std::size_t count = std::ranges::find_if_not(arguments, &Argument::is_for_all)->size();
  const auto agrees = [&](const Argument& each) { return each.is_for_all() || each.size() == count; };
  if (std::ranges::all_of(arguments, agrees)) return count;
  std::string lengths;
  for (const Argument& each : arguments) {
    if (!each.is_for_all())
      lengths.append(", ").append(each.name()).append(" has ").append(std::to_string(each.size()));
  }
  throw std::invalid_argument("the sequences must have the same length, but" + lengths.substr(1));
}

// Null if the value is anything else.
inline const Key* as_key(nb::handle value) { return nb::isinstance<Key>(value) ? nb::inst_ptr<Key>(value) : nullptr; }

inline Owned<EVP_MD> fetch_hash(const char* name) {
  Owned<EVP_MD> hash(EVP_MD_fetch(nullptr, name, nullptr));
  if (hash && EVP_MD_get_size(hash.get()) > 0) return hash;
  ERR_clear_error();
  throw std::invalid_argument(std::string("OpenSSL has no hash named '") + name + "'");
}

// The byte strings of one argument. A `bytes` is read in place, since it cannot change. Any other buffer is copied.
class Inputs {
 public:
  // Needs the interpreter's lock. The argument's values must outlive this. With `part_of_key`, they may be Keys.
  Inputs(const Argument& argument, std::size_t count, const SecretBytes Key::*part_of_key = nullptr) : views_(count) {
    PyObject* previous = nullptr;
    for (std::size_t i = 0; i < count; ++i) {
      PyObject* value = argument[i].ptr();
      if (value == previous) {
        views_[i] = views_[i - 1];
      } else if (PyBytes_Check(value)) {
        views_[i] = Bytes(reinterpret_cast<const std::uint8_t*>(PyBytes_AsString(value)), PyBytes_Size(value));
      } else if (const Key* key = part_of_key ? as_key(value) : nullptr) {
        views_[i] = key->*part_of_key;
      } else if (PyObject_CheckBuffer(value)) {
        views_[i] = copy_of(value);
      } else {
        const nb::str type(nb::handle(value).type().attr("__name__"));
        nb::raise_type_error("%s[%zu] must be bytes-like, not %s", argument.name(), i, type.c_str());
      }
      previous = value;
    }
  }

  Bytes operator[](std::size_t index) const { return views_[index]; }

  void replace_with_digests(const EVP_MD* hash) {
    const std::size_t size = EVP_MD_get_size(hash);
    const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
    digests_.resize(views_.size() * size);
    std::uint8_t* digest = digests_.data();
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
  Bytes copy_of(PyObject* value) {
    Py_buffer buffer;
    if (PyObject_GetBuffer(value, &buffer, PyBUF_FULL_RO) != 0) throw nb::python_error();
    const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> held(&buffer, PyBuffer_Release);
    SecretBytes& copy = copies_.emplace_back(buffer.len);
    if (!copy.empty() && PyBuffer_ToContiguous(copy.data(), &buffer, buffer.len, 'C') != 0) throw nb::python_error();
    return copy;
  }

  std::vector<Bytes> views_;
  std::vector<SecretBytes> copies_;
  std::vector<std::uint8_t> digests_;
};

}  // namespace convoy::python
