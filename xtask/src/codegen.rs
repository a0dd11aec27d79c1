//! Keeps the committed files that follow from the specs up to date.

use std::{fs, path::Path};

use anyhow::{Result, ensure};
use ocmcp_codegen::{reference, schema};

pub fn run(root: &Path, check_only: bool) -> Result<()> {
    let spec = ocmcp_codegen::load(&root.join("spec"))?;
    let mut files = vec![
        ("docs/tools.md".to_owned(), reference::tools(&spec)),
        ("docs/settings.md".to_owned(), reference::settings(&spec)),
        ("spec/generated/tools.json".to_owned(), format!("{:#}\n", schema::tools(&spec))),
    ];
    let formats = schema::formats().into_iter();
    files.extend(formats.map(|(kind, schema)| {
        (format!("spec/generated/{kind}.schema.json"), format!("{schema:#}\n"))
    }));
    // A checkout on Windows may have turned the line endings.
    files.retain(|(path, wanted)| {
        !fs::read_to_string(root.join(path)).is_ok_and(|found| found.lines().eq(wanted.lines()))
    });

    let stale: Vec<&str> = files.iter().map(|(path, _)| path.as_str()).collect();
    ensure!(
        !check_only || stale.is_empty(),
        "out of date: {}. Run `cargo xtask codegen`.",
        stale.join(", ")
    );
    for (path, text) in &files {
        fs::create_dir_all(root.join(path).with_file_name(""))?;
        fs::write(root.join(path), text)?;
        println!("wrote {path}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_committed_files_match_the_specs() {
        run(&crate::workspace_root(), true).unwrap();
    }

    #[test]
    fn the_check_fails_after_a_spec_is_edited_until_the_files_are_written_again() {
        let project = ocmcp_tests::Project::without_git();
        project.write(
            "spec/tools/a.yaml",
            "greet: { description: Hello., effect: read, handler: true }",
        );
        run(project.path(), false).unwrap();
        project.write(
            "spec/tools/a.yaml",
            "greet: { description: Goodbye., effect: read, handler: true }",
        );

        let drift = run(project.path(), true).unwrap_err().to_string();

        assert!(drift.contains("docs/tools.md, spec/generated/tools.json. Run"), "{drift}");
        run(project.path(), false).unwrap();
        run(project.path(), true).unwrap();
    }
}
