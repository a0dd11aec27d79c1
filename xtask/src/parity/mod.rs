//! Compares the specs with the lists of the replaced servers, or with a running server.

mod declared;
mod differences;
mod listing;

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use declared::Declarations;
use differences::differences;
use listing::Listing;
use ocmcp_codegen::Spec;

pub fn run(root: &Path, against: Option<&str>, profile: &str) -> Result<()> {
    let spec = ocmcp_codegen::load(&root.join("spec"))?;
    let folder = root.join("spec/upstream");
    let declarations = Declarations::read(&folder.join("differences.yaml"))?;
    let problems = match against {
        Some(command) => with_running(&spec, profile, command, &declarations)?,
        None => with_lists(&spec, &lists(&folder)?, &declarations),
    };
    ensure!(
        problems.is_empty(),
        "{}\nChange the specs, or give the reason in spec/upstream/differences.yaml.",
        problems.join("\n")
    );
    Ok(())
}

fn lists(folder: &Path) -> Result<Vec<Listing>> {
    let mut lists: Vec<Listing> = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "json") {
            let list = serde_json::from_slice(&fs::read(&path)?);
            lists.push(list.with_context(|| format!("cannot read {}", path.display()))?);
        }
    }
    lists.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(lists)
}

/// Each server stands against the profile of its name.
fn with_lists(spec: &Spec, lists: &[Listing], declarations: &Declarations) -> Vec<String> {
    let (mut problems, mut compared) = (Vec::new(), Vec::new());
    for list in lists {
        let name = &list.name;
        let found = match spec.profiles.get(name) {
            Some(profile) => differences(spec, profile, list),
            None => vec![format!("missing profile {name}")],
        };
        let undeclared = declarations.undeclared(name, &found);
        declarations.report(name, &found);
        problems.extend(undeclared.iter().map(|difference| format!("{name}: {difference}")));
        compared.push((name.as_str(), found));
    }
    problems.extend(declarations.stale(&compared));
    problems
}

fn with_running(
    spec: &Spec,
    name: &str,
    command: &str,
    declarations: &Declarations,
) -> Result<Vec<String>> {
    let profile =
        spec.profiles.get(name).with_context(|| format!("there is no profile `{name}`"))?;
    let found = differences(spec, profile, &Listing::of_running(command)?);
    declarations.report(name, &found);
    Ok(declarations.undeclared(name, &found))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn problems_after(plant: impl FnOnce(&mut Spec, &mut Listing)) -> Vec<String> {
        let folder = crate::workspace_root().join("spec");
        let mut spec = ocmcp_codegen::load(&folder).unwrap();
        let mut lists = lists(&folder.join("upstream")).unwrap();
        let declarations = Declarations::read(&folder.join("upstream/differences.yaml")).unwrap();
        let list = lists.iter_mut().find(|list| list.name == "opencode-mcp").unwrap();
        plant(&mut spec, list);
        with_lists(&spec, &lists, &declarations)
    }

    #[test]
    fn every_difference_from_the_replaced_servers_is_declared() {
        run(&crate::workspace_root(), None, "").unwrap();
    }

    #[test]
    fn each_kind_of_planted_difference_fails() {
        let problems = problems_after(|_, list| {
            list.tools.retain(|tool| tool.name != "opencode_health");
            let log = list.tools.iter_mut().find(|tool| tool.name == "opencode_log").unwrap();
            let planted = json!({
                "colour": { "type": "string", "required": false },
                "level": { "type": "string", "required": true, "enum": ["fatal"] },
                "message": { "type": "boolean", "required": false },
            });
            log.params.extend(serde_json::from_value::<listing::Params>(planted).unwrap());
            list.prompts[0].name = "greet".into();
            list.resources.push("opencode://weather".into());
            list.env.insert("OPENCODE_COLOUR".into(), None);
        });

        let expected = [
            "extra tool opencode_health",
            "missing parameter opencode_log.colour",
            "differing parameter opencode_log.level: enum fatal -> debug|error|info|warn",
            "differing parameter opencode_log.message: type boolean -> string",
            "differing parameter opencode_log.message: optional -> required",
            "missing prompt greet",
            "extra prompt opencode-best-practices",
            "missing resource opencode://weather",
            "missing variable OPENCODE_COLOUR",
        ];
        assert_eq!(problems, expected.map(|difference| format!("opencode-mcp: {difference}")));
    }

    #[test]
    fn a_declaration_that_no_longer_applies_fails() {
        let problems = problems_after(|spec, _| {
            spec.tools["opencode_config_update"].item.params.shift_remove("scope");
        });

        let expected = ["stale: nothing matches `extra parameter opencode_config_update.scope`"];
        assert_eq!(problems, expected);
    }

    #[test]
    fn a_running_server_is_compared_by_what_it_lists() {
        let ocmcp = format!("'{}' --profile full", ocmcp_tests::prerequisites::ocmcp().display());
        run(&crate::workspace_root(), Some(&ocmcp), "full").unwrap();

        let without = format!("{ocmcp} --exclude opencode_log");
        let failure = run(&crate::workspace_root(), Some(&without), "full").unwrap_err();

        assert!(failure.to_string().starts_with("extra tool opencode_log\nChange"), "{failure}");
    }
}
