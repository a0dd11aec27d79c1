#[path = "../../fixture/runtime.rs"]
pub mod spec;

#[ocmcp_macros::handler]
async fn greet(_: &spec::Call, name: String) -> spec::Result<spec::Reply> {
    Ok(name)
}

fn main() {}
