ocmcp_macros::surface!("../../fixture/broken");

fn main() {}
