//! What must hold before a slash command, or anything else that is not a plain prompt, is sent.

use super::{
    Site,
    shaping::{items, text},
};
use crate::{
    error::{Code, Result, excerpt, nearest},
    routes,
};

impl Site {
    /// For what would take over a running turn, and cannot wait in line as a job does.
    pub async fn require_idle(&self, session_id: &str) -> Result<()> {
        if self.is_busy(session_id).await? {
            return Err(Code::SessionBusy
                .error(format!("The session {session_id} is in the middle of a turn.")));
        }
        Ok(())
    }

    pub(crate) async fn require_command(&self, name: &str) -> Result<()> {
        let commands = self.call(routes::CommandList).await?;
        let names: Vec<String> =
            items(&commands).iter().map(|command| text(&command["name"])).collect();
        if names.iter().any(|known| known == name) {
            return Ok(());
        }
        let why = format!(
            "There is no command `{}`. The nearest are: {}.",
            excerpt(name),
            nearest(name, names, 8)
        );
        Err(Code::NotFound.error(why).next(crate::advice::LIST_COMMANDS))
    }
}
