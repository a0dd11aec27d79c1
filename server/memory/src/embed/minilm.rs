//! all-MiniLM-L6-v2, run in this process.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use rten::{ModelOptions, RunOptions, ThreadPool, Value};
use sha2::{Digest, Sha256};
use tokenizers::{EncodeOptions, Override, Tokenizer, TruncationParams};

use super::{Embedding, Urgency};
use crate::{Error, Result};

/// The length that the model was trained for.
const MOST_TOKENS: usize = 256;

type AnyError = Box<dyn std::error::Error + Send + Sync>;

pub struct MiniLm {
    name: String,
    folder: PathBuf,
    network: rten::Model,
    tokenizer: Tokenizer,
    /// Half of the cores, so that filling in vectors leaves room for searches and for the user's own work.
    background: Arc<ThreadPool>,
}

impl MiniLm {
    pub fn load(folder: PathBuf) -> Result<Self> {
        Self::read(&folder).map_err(|cause| Error::Model { folder, cause: cause.to_string() })
    }

    fn read(folder: &Path) -> Result<Self, AnyError> {
        // A copy of the whole repository has the weights one level down.
        let weights = Some(folder.join("model.onnx"))
            .filter(|file| file.exists())
            .unwrap_or_else(|| folder.join("onnx/model.onnx"));
        let (network, (digest, tokenizer)) = rayon::join(
            || ModelOptions::with_all_ops().prepack_weights(true).load_file(&weights),
            || (digest_of(&weights), tokenizers::from_file(folder.join("tokenizer.json"))),
        );
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Self {
            name: format!("all-MiniLM-L6-v2@{:.12}", digest?),
            folder: folder.to_owned(),
            network: network?,
            tokenizer: tokenizer?,
            background: Arc::new(ThreadPool::with_num_threads(cores.div_ceil(2))),
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn embed(&self, text: &str, urgency: Urgency) -> Result<Embedding> {
        self.run(text, urgency)
            .map_err(|cause| Error::Model { folder: self.folder.clone(), cause: cause.to_string() })
    }

    fn run(&self, text: &str, urgency: Urgency) -> Result<Embedding, AnyError> {
        let (mut options, mut truncation) = (EncodeOptions::default(), TruncationParams::default());
        truncation.max_length = MOST_TOKENS;
        (options.padding, options.truncation) = (Override::Off, truncation.into());
        let encodings = self.tokenizer.encode(as_words(text).as_str(), &options).wait()?;
        let ids: Vec<i32> = encodings
            .iter()
            .flat_map(|encoding| encoding.ids())
            .map(|id| id.cast_signed())
            .collect();
        let count = ids.len();
        let mut inputs = Vec::new();
        for (name, values) in [
            ("input_ids", ids),
            ("attention_mask", vec![1; count]),
            ("token_type_ids", vec![0; count]),
        ] {
            inputs
                .push((self.network.node_id(name)?, Value::from_shape([1, count], values)?.into()));
        }
        let pool = matches!(urgency, Urgency::Background).then(|| self.background.clone());
        let output = [self.network.node_id("last_hidden_state")?];
        let [states] = self.network.run_n(
            inputs,
            output,
            Some(RunOptions::default().with_thread_pool(pool)),
        )?;
        let ([_, _, dimensions], states) = states.into_shape_vec::<f32, 3>()?;
        // The sum points the same way as the mean.
        let mut sum = vec![0.0; dimensions];
        for token in states.chunks_exact(dimensions) {
            sum.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
        }
        Ok(Embedding::new(&sum))
    }
}

fn digest_of(file: &Path) -> std::io::Result<String> {
    let mut hash = Sha256::new();
    std::io::copy(&mut std::fs::File::open(file)?, &mut hash)?;
    Ok(format!("{:x}", hash.finalize()))
}

/// The model learned from prose, so it is given `parse_args` and `parseArgs` as two words.
fn as_words(text: &str) -> String {
    let mut words = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_uppercase() && words.ends_with(char::is_lowercase) {
            words.push(' ');
        }
        words.push(if letter == '_' { ' ' } else { letter });
    }
    words
}
