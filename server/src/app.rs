//! The process-wide state. Nothing in it touches the network, a store or a process until it is used.

use std::{sync::Arc, time::Duration};

use tokio::sync::OnceCell;

use crate::{
    cut_results::CutResults,
    error::Result,
    jobs::Jobs,
    projections::Shape,
    routing::Routing,
    runner::Engine,
    settings::{Settings, Sources},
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
    /// How a delegation's result is given.
    pub shape: Shape,
    engine: OnceCell<Engine>,
}

impl App {
    pub fn new(sources: &Sources, settings: Settings) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            surface: Surface::new(sources.profile, &settings)?,
            routing: Routing::new(&settings, &sources.file)?.into(),
            #[cfg(feature = "memory")]
            memory: Default::default(),
            cut_results: CutResults::new(settings.max_result_chars),
            shape: Shape::named(&settings.report_shape)?,
            engine: OnceCell::new(),
            settings,
        }))
    }

    pub async fn engine(&self) -> Result<&Engine> {
        self.engine.get_or_try_init(|| Engine::open(&self.settings, self.routing.clone())).await
    }

    pub async fn jobs(&self) -> Result<&Arc<Jobs>> {
        Ok(&self.engine().await?.jobs)
    }

    #[cfg(feature = "memory")]
    pub fn memory(&self) -> Result<&crate::memory::Memory> {
        self.memory.get(&self.settings)
    }

    pub fn jobs_if_open(&self) -> Option<&Arc<Jobs>> {
        self.engine.get().map(|engine| &engine.jobs)
    }

    /// Ends the hosts that we started. Plain turns on other hosts go on, for a later process to pick up.
    pub async fn shut_down(&self) {
        if let Some(engine) = self.engine.get() {
            let wind_down = async {
                engine.jobs.stop_dependent().await;
                engine.wait_for_cleaning().await;
            };
            _ = tokio::time::timeout(TIME_TO_STOP_WORK, wind_down).await;
        }
        self.routing.stop_hosts().await;
        #[cfg(feature = "memory")]
        self.memory.close().await;
    }
}
