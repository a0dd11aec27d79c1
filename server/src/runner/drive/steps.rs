//! The loop that stores each phase, carries out its step, and asks the course for the next.

use std::sync::Arc;

use futures::{FutureExt, future::BoxFuture};

use super::driver::Driver;
use crate::{
    error::Result,
    jobs::{Jobs, Outcome, Run},
    opencode::turn::End,
    runner::{plan::Plan, race::race, services::Services, worker::Worker},
    task::{
        Report,
        course::{Course, Event, Origin, Step},
    },
};

/// It is boxed since a race drives its children through it.
pub fn drive(
    jobs: Arc<Jobs>,
    services: Arc<Services>,
    run: Arc<Run>,
    plan: Plan,
) -> BoxFuture<'static, Result<Outcome>> {
    let is_new = plan.origin == Origin::NewSession;
    let session = plan.session.clone().filter(|_| !plan.contract.in_copy);
    let mut driver = Driver {
        worker: session.map(|session| Worker { site: plan.site.clone(), session, is_new }),
        report: Report::default(),
        workplace: None,
        view: None,
        model: 0,
        unseen: None,
        first_new_call: Some(0),
        tampering: Default::default(),
        refusal: None,
        jobs,
        services,
        run,
        plan,
    };
    async move {
        let mut course = Course::new(&driver.plan.contract, driver.plan.origin);
        loop {
            tracing::debug!("{:?}", course.step());
            let event = match course.step().clone() {
                Step::Finish(end) => return Ok(driver.conclude(end).await),
                step => {
                    driver.take(step).await.unwrap_or_else(|error| Event::Ended(End::Failed(error)))
                }
            };
            course.advance(event);
        }
    }
    .boxed()
}

impl Driver {
    async fn take(&mut self, step: Step) -> Result<Event> {
        // A prompt's phase is stored together with its id, just before it is sent.
        if let Some(phase) = step.phase().filter(|_| !matches!(step, Step::Prompt(_))) {
            self.run.enter(phase).await?;
        }
        match step {
            Step::Queue => self.queue().await,
            Step::Prepare => self.prepare().await,
            Step::Race => {
                let (jobs, services) = (self.jobs.clone(), self.services.clone());
                let start = move |run, plan| drive(jobs.clone(), services.clone(), run, plan);
                let Outcome { end, report } =
                    race(&self.jobs, &self.run, &self.plan, start).await?;
                self.report = report;
                Ok(Event::Ended(end))
            }
            Step::Prompt(ask) => Ok(self.prompt(ask).await),
            Step::Inspect => self.inspect(),
            Step::Check(tests) => self.check(tests).await,
            Step::CatchUp => self.catch_up().await,
            Step::Land => self.land().await,
            Step::Finish(end) => Ok(Event::Ended(end)),
        }
    }
}
