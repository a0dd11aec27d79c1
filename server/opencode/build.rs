fn main() {
    // The macro that reads the specs cannot tell cargo about files that do not exist yet.
    println!("cargo::rerun-if-changed=../../spec");
}
