//! Tells the library how it is being built, which `cfg` alone cannot.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(unoptimised, checked)");
    let level = var("OPT_LEVEL").unwrap_or_default();
    if level == "0" {
        println!("cargo::rustc-cfg=unoptimised");
    }
    // Level 3 is for timing.
    if var("PROFILE").is_ok_and(|profile| profile == "debug") && level != "3" {
        println!("cargo::rustc-cfg=checked");
    }
}
