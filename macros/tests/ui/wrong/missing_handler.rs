#[path = "../../fixture/runtime.rs"]
pub mod spec;

fn main() {}
