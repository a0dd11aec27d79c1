//! The restrictions that a session keeps from one delegation to the next.

use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::Brief;
use crate::{
    error::{Code, Result},
    jobs::Jobs,
    opencode::{Site, rules::Rule},
    spec::routes,
    store::{Json, Store},
};

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Contract {
    pub directory: String,
    pub read_only: bool,
    pub allowed_paths: Vec<String>,
    pub verify: Option<String>,
    pub isolated: bool,
    /// Those that the session had before its first delegation.
    pub inherited_rules: Vec<Rule>,
    /// For a session whose worktree is gone: what a new one must know to go on.
    pub recap: Option<String>,
}

impl Contract {
    pub fn stored(store: &Store, session: &str) -> Result<Option<Self>> {
        let read = |row: &rusqlite::Row| row.get::<_, Json<Self>>(0).map(|json| json.0);
        store.with(|db| {
            db.query_row("SELECT contract FROM contracts WHERE session = ?", [session], read)
                .optional()
        })
    }

    pub fn save(&self, store: &Store, session: &str) -> Result<()> {
        store.with(|db| {
            db.execute(
                "INSERT OR REPLACE INTO contracts VALUES (?, ?)",
                params![session, Json(self)],
            )
            .map(drop)
        })
    }

    pub async fn for_brief(
        jobs: &std::sync::Arc<Jobs>,
        site: &Site,
        brief: &mut Brief,
    ) -> Result<Self> {
        let mut contract = Self {
            directory: site.directory().into(),
            read_only: brief.read_only,
            allowed_paths: brief.allowed_paths.clone(),
            verify: brief.verify.clone(),
            isolated: brief.isolated || brief.races,
            ..Self::default()
        };
        if let Some(session_id) = &brief.session {
            match Self::stored(&jobs.store, session_id)? {
                Some(earlier) if brief.keeps_contract => contract.keep(earlier)?,
                Some(earlier) => contract.inherited_rules = earlier.inherited_rules,
                None => {
                    contract.inherited_rules =
                        site.fetch(routes::SessionRules { session_id }).await?
                }
            }
        }
        contract.isolated &= !contract.read_only;
        if let Some(session) = brief.session.take_if(|_| contract.recap.is_some()) {
            jobs.recover_all().await?;
            if let Some(running) = jobs.of_session(&session)?.iter().find(|job| !job.has_ended()) {
                return Err(Code::SessionBusy
                    .error(format!("That session is still at work, as {}.", running.id)));
            }
        }
        match (&brief.session, &contract.verify) {
            (Some(_), _) if contract.isolated || brief.races => {
                Err(Code::InvalidArgument.error("A session cannot move into a worktree or a race."))
            }
            (_, None) if brief.races && !contract.read_only => {
                Err(Code::InvalidArgument.error("A race needs `verifyCmd` to tell the winner."))
            }
            (_, Some(_)) if contract.read_only => Err(Code::InvalidArgument
                .error("A read-only task runs no `verifyCmd`, since that could write.")
                .next("Leave it out.")),
            _ => Ok(contract),
        }
    }

    fn keep(&mut self, earlier: Self) -> Result<()> {
        if !earlier.allowed_paths.is_empty() {
            if !self.allowed_paths.is_empty() && self.allowed_paths != earlier.allowed_paths {
                return Err(Code::InvalidArgument
                    .error("A session keeps its `allowedPaths`.")
                    .next("Start a new delegation for other paths."));
            }
            self.allowed_paths = earlier.allowed_paths;
        }
        self.read_only |= earlier.read_only;
        self.isolated |= earlier.isolated;
        self.verify = self.verify.take().or(earlier.verify.filter(|_| !self.read_only));
        (self.inherited_rules, self.recap) = (earlier.inherited_rules, earlier.recap);
        Ok(())
    }
}
