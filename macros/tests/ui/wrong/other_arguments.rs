#[path = "../../fixture/runtime.rs"]
pub mod spec;
use spec as tools;

#[ocmcp_macros::handler]
async fn greet(_: &spec::Call, name: String) -> spec::Result<spec::Reply> {
    Ok(name)
}

fn main() {}
