//! The process-wide state. Nothing in it touches the network, a store or a process until it is used.

use std::{sync::Arc, time::Duration};

use tokio::sync::OnceCell;

use crate::{
    cut_results::CutResults,
    delegation::Delegator,
    error::Result,
    jobs::Jobs,
    routing::Routing,
    settings::{Settings, Sources},
    store::Store,
    surface::Surface,
};

/// Clients kill a server about two seconds after asking it to end.
const TIME_TO_STOP_WORK: Duration = Duration::from_millis(800);

pub struct App {
    pub settings: Settings,
    pub surface: Surface,
    pub routing: Arc<Routing>,
    #[cfg(feature = "memory")]
    pub memory: crate::memory::OnFirstUse,
    pub cut_results: CutResults,
    jobs: OnceCell<Arc<Jobs>>,
    delegator: OnceCell<Delegator>,
}

impl App {
    pub fn new(sources: &Sources, settings: Settings) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            surface: Surface::new(sources.profile, &settings)?,
            routing: Routing::new(&settings, &sources.file)?.into(),
            #[cfg(feature = "memory")]
            memory: Default::default(),
            cut_results: CutResults::new(settings.max_result_chars),
            jobs: OnceCell::new(),
            delegator: OnceCell::new(),
            settings,
        }))
    }

    pub async fn jobs(&self) -> Result<&Arc<Jobs>> {
        let open = async || {
            let folder = self
                .settings
                .store_root
                .clone()
                .map_or_else(|| self.settings.state_folder(), Ok)?;
            let store = crate::blocking(move || Store::open(&folder)).await?;
            Jobs::open(store, &self.settings, self.routing.clone())
        };
        self.jobs.get_or_try_init(open).await
    }

    pub async fn delegator(&self) -> Result<&Delegator> {
        self.delegator
            .get_or_try_init(async || Delegator::new(self.jobs().await?.clone(), &self.settings))
            .await
    }

    #[cfg(feature = "memory")]
    pub fn memory(&self) -> Result<&crate::memory::Memory> {
        self.memory.get(&self.settings)
    }

    pub fn jobs_if_open(&self) -> Option<&Arc<Jobs>> {
        self.jobs.get()
    }

    /// Ends the hosts that we started. Plain turns on other hosts go on, for a later process to pick up.
    pub async fn shut_down(&self) {
        if let Some(jobs) = self.jobs.get() {
            _ = tokio::time::timeout(TIME_TO_STOP_WORK, jobs.stop_dependent()).await;
        }
        self.routing.stop_hosts().await;
        #[cfg(feature = "memory")]
        self.memory.close().await;
    }
}
