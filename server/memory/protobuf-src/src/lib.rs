//! Replaces the `protobuf-src` crate, which compiles protobuf with CMake.

/// The path of a `protoc` that runs on the building machine.
pub fn protoc() -> std::path::PathBuf {
    protoc_bin_vendored::protoc_bin_path().expect("there is no prebuilt protoc for this platform")
}
