//! Fetches the models and servers that memory is tested with.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ocmcp_tests::{Ollama, prerequisites};
use sha2::{Digest, Sha256};

use super::{from_conda, once};

const PROGRAMS: [&str; 2] = ["ollama=0.24.0=cpu*", "seaweedfs=4.18"];

#[derive(Debug)]
struct Model {
    repository: &'static str,
    revision: &'static str,
    /// Each with its SHA-256.
    files: &'static [(&'static str, &'static str)],
}

const MINILM_ONNX: Model = Model {
    repository: "Xenova/all-MiniLM-L6-v2",
    revision: "751bff37182d3f1213fa05d7196b954e230abad9",
    files: &[
        ("onnx/model.onnx", "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"),
        ("tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
    ],
};
const MINILM: Model = Model {
    repository: "sentence-transformers/all-MiniLM-L6-v2",
    revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    files: &[
        ("model.safetensors", "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
        ("config.json", "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"),
        ("modules.json", "84e40c8e006c9b1d6c122e02cba9b02458120b5fb0c87b746c41e0207cf642cf"),
        (
            "special_tokens_map.json",
            "303df45a03609e4ead04bc3dc1536d0ab19b5358db685b6f3da123d05ec200e3",
        ),
        ("tokenizer.json", "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"),
        (
            "tokenizer_config.json",
            "acb92769e8195aabd29b7b2137a9e6d6e25c476a4f15aa4355c233426c61576b",
        ),
    ],
};
const SMOLLM: Model = Model {
    repository: "HuggingFaceTB/SmolLM2-135M-Instruct",
    revision: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    files: &[
        ("model.safetensors", "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"),
        ("config.json", "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a"),
        (
            "special_tokens_map.json",
            "2b7379f3ae813529281a5c602bc5a11c1d4e0a99107aaa597fe936c1e813ca52",
        ),
        ("tokenizer.json", "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"),
        (
            "tokenizer_config.json",
            "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df",
        ),
    ],
};
const SMOLLM_MODELFILE: &str = r#"FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_predict 200
PARAMETER num_thread 1
"#;

/// The caller holds the lock of the tools folder.
pub fn fetch() -> Result<()> {
    let tools = prerequisites::tools_dir();
    once(&tools.join(prerequisites::EMBEDDING_MODEL), &format!("{MINILM_ONNX:?}"), |folder| {
        MINILM_ONNX.download(folder)
    })?;
    from_conda(&tools.join(prerequisites::CONDA), &PROGRAMS)?;
    // As many as ocmcp embeds with in the background, so that the bench compares like with like.
    let threads = (std::thread::available_parallelism()?.get() / 2).max(1);
    let recipe = format!("{MINILM:?} {threads} {SMOLLM:?} {SMOLLM_MODELFILE}");
    once(&tools.join(prerequisites::OLLAMA_MODELS), &recipe, |folder| {
        import_models(folder, threads)
    })
}

fn import_models(models: &Path, embedding_threads: usize) -> Result<()> {
    let sources = models.join("sources");
    let (embedder, chat) = (sources.join("embedder"), sources.join("chat"));
    MINILM.download(&embedder)?;
    SMOLLM.download(&chat)?;
    // Ollama cannot import a model whose pooling has a folder of its own.
    replace_first(&embedder.join("modules.json"), "\"1_Pooling\"", "\".\"")?;
    replace_first(&embedder.join("config.json"), "{", "{\"pooling_mode_mean_tokens\": true,")?;
    fs::write(
        embedder.join("Modelfile"),
        format!("FROM .\nPARAMETER num_thread {embedding_threads}\n"),
    )?;
    fs::write(chat.join("Modelfile"), SMOLLM_MODELFILE)?;

    let ollama = Ollama::with_models(models.to_owned());
    ollama.create(Ollama::EMBEDDER, &embedder);
    ollama.create(Ollama::CHAT_MODEL, &chat);
    Ok(fs::remove_dir_all(sources)?)
}

fn replace_first(file: &Path, old: &str, new: &str) -> io::Result<()> {
    fs::write(file, fs::read_to_string(file)?.replacen(old, new, 1))
}

impl Model {
    /// Into a flat folder.
    fn download(&self, folder: &Path) -> Result<()> {
        let hub = std::env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let runtime = tokio::runtime::Runtime::new()?;
        fs::create_dir_all(folder)?;
        for (name, sha256) in self.files {
            let Self { repository, revision, .. } = self;
            let url =
                format!("{}/{repository}/resolve/{revision}/{name}", hub.trim_end_matches('/'));
            let path = folder.join(name.rsplit('/').next().unwrap_or(name));
            let found = runtime
                .block_on(save(&url, &path))
                .with_context(|| format!("cannot fetch {url}"))?;
            ensure!(found == *sha256, "{url} has the SHA-256 {found}, not {sha256}");
        }
        Ok(())
    }
}

/// Gives the SHA-256.
async fn save(url: &str, path: &Path) -> Result<String> {
    let client = reqwest::Client::builder().read_timeout(Duration::from_secs(120)).build()?;
    let mut response = client.get(url).send().await?.error_for_status()?;
    let (mut file, mut hasher) = (File::create(path)?, Sha256::new());
    while let Some(piece) = response.chunk().await? {
        hasher.update(&piece);
        file.write_all(&piece)?;
    }
    Ok(format!("{:x}", hasher.finalize()))
}
