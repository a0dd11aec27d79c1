//! Trying out a provider.

use super::{prelude::*, tasks::start_and_wait};
use crate::{
    opencode::{Site, records::Model, turn::Prompt},
    routing::models::Wanted,
    runner::{Assignee, Request},
};

#[handler]
async fn opencode_provider_test(call: &Call, args: args::OpencodeProviderTest) -> Result<Reply> {
    let directory = args.directory.as_deref();
    let site = call.site(directory, None).await?;
    let id = match args.model_id {
        Some(id) => id,
        None => model_to_try(&site, &args.provider_id).await?,
    };
    let model = Wanted {
        provider: Some(&args.provider_id),
        id: Some(&id),
        variant: args.variant.as_deref(),
    };
    let task = Request {
        title: Some("Provider test"),
        assignee: Assignee { model, agent: None },
        prompt: Prompt {
            text: "Answer with the one word OK.".into(),
            format: args.format,
            ..Prompt::default()
        },
        ..Request::default()
    };
    let job = start_and_wait(call, directory, task, args.timeout_seconds).await?;
    let mut shown = call.app.shape.after_wait(&job);
    if let Some(session_id) = job.session_id.as_deref().filter(|_| job.has_ended()) {
        site.call(routes::SessionDelete { session_id }).await?;
    }
    (shown.value["providerId"], shown.value["modelID"]) = (json!(args.provider_id), json!(id));
    Ok(shown.into())
}

async fn model_to_try(site: &Site, provider_id: &str) -> Result<String> {
    let (models, default): (Vec<Model>, _) = tokio::try_join!(
        site.fetch(routes::ProviderModels { provider_id }),
        site.call(routes::ModelDefault)
    )?;
    let rank = |model: &Model| {
        let price = model.cost.output.unwrap_or(f64::MAX);
        (*default != model.choice.to_string(), model.tools == Some(false), price.to_bits())
    };
    Ok(models.into_iter().min_by_key(rank).map(|model| model.choice.id).unwrap_or_default())
}
