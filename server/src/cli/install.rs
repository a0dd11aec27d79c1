//! `ocmcp install` and `ocmcp uninstall`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use crate::{
    app::App,
    error::{Code, Result},
    install::{self, Client, Plan, Scope, Start},
    settings::Sources,
};

#[derive(clap::Args)]
pub struct Target {
    client: Client,
    /// For one project (the working directory, unless given) in place of the user
    #[arg(long, value_name = "FOLDER", num_args = 0..=1, require_equals = true, default_missing_value = ".")]
    project: Option<PathBuf>,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    target: Target,
    /// Also write guidance for the agent: the /oc workflow, a delegation skill and rules
    #[arg(long)]
    rules: bool,
    /// A variable for the server, stored in the client's config; may be repeated
    #[arg(long = "env", value_name = "NAME=VALUE", value_parser = variable)]
    variables: Vec<(String, String)>,
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .filter(|(name, _)| !name.is_empty() && !name.contains(char::is_whitespace))
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or("expected NAME=VALUE")
}

pub fn add(app: &App, sources: &Sources, options: Options) -> Result<()> {
    let Options { target, rules, variables } = options;
    let start = Start::new(sources, variables)?;
    let guidance = rules.then_some(&app.surface);
    target.carry_out(install::add(target.client, &target.scope()?, start, guidance)?)
}

pub fn remove(target: Target) -> Result<()> {
    target.carry_out(install::remove(target.client, &target.scope()?)?)
}

impl Target {
    fn scope(&self) -> Result<Scope> {
        let Some(folder) = &self.project else { return Ok(Scope::User) };
        let real = dunce::canonicalize(folder).ok().filter(|real| real.is_dir());
        real.map(Scope::Project).ok_or_else(|| {
            Code::CwdNotExists.error(format!("The folder {} does not exist.", folder.display()))
        })
    }

    fn carry_out(&self, plan: Plan) -> Result<()> {
        // A reader such as `head` may have left.
        let say = |line: &str| _ = writeln!(io::stdout(), "{line}");
        for change in &plan.changes {
            if !self.dry_run {
                change.apply()?;
            }
            say(&change.describe(self.dry_run));
        }
        plan.notes.iter().for_each(|note| say(note));
        if plan.changes.is_empty() {
            say("Nothing to change.");
        } else if !self.dry_run {
            say("Restart the client to load the change.");
        }
        Ok(())
    }
}
