//! The `mapreduce` command.

fn main() -> std::process::ExitCode {
    use_only_files_and_dns();
    mapreduce_cli::main()
}

/// A static glibc would load the name service modules that a user's image lists, and crash in them.
/// This is not in the library, since only this file is compiled with `crt-static`.
#[allow(unsafe_code, reason = "glibc offers this only as a C function")]
fn use_only_files_and_dns() {
    #[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
    {
        unsafe extern "C" {
            fn __nss_configure_lookup(
                database: *const std::ffi::c_char,
                services: *const std::ffi::c_char,
            ) -> std::ffi::c_int;
        }
        // SAFETY: both are C strings that live for ever, and no other thread runs yet.
        unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
    }
}
