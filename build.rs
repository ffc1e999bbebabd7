//! Writes libtorch's directory into executables as their rpath, so that they need no environment.
//! Every package that links libtorch uses this script.

use std::env;
use std::path::{Path, PathBuf};

fn main() {
    println!("cargo::rerun-if-env-changed=LIBTORCH");
    let lib = env::var_os("DEP_TCH_LIBTORCH_LIB").expect("torch-sys names its library directory");
    let lib = PathBuf::from(lib)
        .canonicalize()
        .expect("libtorch's directory exists");
    if is_inside_build_directory(&lib) {
        println!(
            "cargo::error=libtorch is in {}, which goes away with the build directory, and the \
             binary would then not start. Build with scripts/cargo, or set LIBTORCH to a \
             lasting copy of libtorch 2.9.0.",
            lib.display()
        );
        return;
    }
    println!("cargo::rustc-env=POSTEDIT_LIBTORCH_LIB={}", lib.display());
    add_linker_arguments(&format!("-rpath,{}", lib.display()));
    let target = env::var("TARGET").expect("cargo sets TARGET");
    if target.contains("linux") {
        // An RPATH, unlike a RUNPATH, also serves libtorch's own dependencies.
        add_linker_arguments("--disable-new-dtags");
        // Nothing calls libtorch.so by name, but loading it registers the CUDA kernels.
        add_linker_arguments("--no-as-needed,-ltorch");
    }
}

fn add_linker_arguments(arguments: &str) {
    println!("cargo::rustc-link-arg=-Wl,{arguments}");
}

fn get_out_directory() -> PathBuf {
    env::var_os("OUT_DIR").expect("cargo sets OUT_DIR").into()
}

/// Without `LIBTORCH`, torch-sys downloads its own copy into the `build` directory that also holds
/// our `OUT_DIR`.
fn is_inside_build_directory(lib: &Path) -> bool {
    let out = get_out_directory();
    let builds = out
        .ancestors()
        .find(|directory| directory.ends_with("build"))
        .and_then(|directory| directory.canonicalize().ok());
    builds.is_some_and(|builds| lib.starts_with(builds))
}
