ocmcp_macros::tables!("../../fixture/broken");

fn main() {}
