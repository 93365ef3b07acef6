// Has glibc set aside the module's thread-local storage for every thread as the module loads.
//
// Otherwise a library that was opened with dlopen gets that storage at a thread's first use, and glibc ends the process
// if there is no memory for it. The C++ runtime's first use is the thread's first exception, which is likely to be
// std::bad_alloc. So the runtime is linked into the module, and shares its block of storage.
//
// One variable of the initial-exec model places the whole block. All libraries share about 1,600 bytes for such blocks,
// so ours must stay small. No thread_local may have a destructor, which glibc also registers or dies.

namespace convoy::api {

[[gnu::tls_model("initial-exec")]] thread_local char static_tls_anchor;

// Nothing calls this. It holds the relocation that the dynamic linker acts on, so the linker must not drop it.
[[gnu::used, gnu::retain]] char* static_tls_address() { return &static_tls_anchor; }

}  // namespace convoy::api
