//! Reading a file of the project.

use super::prelude::*;
use crate::runner::ProtectedFiles;

#[handler]
async fn opencode_file_read(call: &Call, args: args::OpencodeFileRead) -> Result<Reply> {
    let site = call.site(args.directory.as_deref(), None).await?;
    if call.app.settings.sandbox_choice()? != crate::settings::SandboxChoice::Off {
        let (protected, path) = (
            ProtectedFiles::of_default_agent(&site).await?,
            std::path::Path::new(site.directory()).join(&args.path),
        );
        let target = site.local_folder().and_then(|_| dunce::canonicalize(&path).ok());
        if target.iter().chain([&path]).any(|path| protected.contains(path)) {
            return Err(Code::GuardRefused
                .error(format!(
                    "OpenCode's settings restrict reading {}.",
                    crate::error::excerpt(&args.path)
                ))
                .next("Ask the user for what you need from it."));
        }
    }
    let file = site.call(routes::FileRead { path: &args.path }).await?;
    Ok(Reply::Text(match file["text"].as_str() {
        Some(text) => text.into(),
        None => format!("[A binary file of {} bytes.]", file["bytes"]),
    }))
}
