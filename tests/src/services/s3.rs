//! A real S3-compatible server, SeaweedFS, with one empty bucket.

use std::process::Command;

use serde_json::json;

use super::start_server;
use crate::background::listen;
use crate::process::Process;
use crate::{Home, Launch, Output, prerequisites};

const KEY: &str = "test";
const SECRET: &str = "testsecret";
const REGION: &str = "us-east-1";
const BUCKET: &str = "memory";

pub struct S3 {
    // First, so that the process ends before its home is removed.
    _process: Process,
    url: String,
    _home: Home,
}

impl S3 {
    pub fn start() -> Self {
        let home = Home::new();
        let identity = json!({
            "name": KEY,
            "credentials": [{ "accessKey": KEY, "secretKey": SECRET }],
            "actions": ["Admin", "Read", "Write", "List"],
        });
        let identities =
            home.write("identities.json", json!({ "identities": [identity] }).to_string());
        let mut weed = Command::new(prerequisites::conda_program("weed"));
        weed.env_clear().envs(home.variables()).current_dir(home.working_dir());
        weed.args(["server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"])
            .args(["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-s3.port.iceberg=0"])
            .arg(format!("-s3.config={}", identities.display()));
        // All are held at once, so that they differ.
        let listeners = ["s3", "master", "volume", "filer"].map(|part| (part, listen(), listen()));
        let url = format!("http://{}", listeners[0].1.1);
        for (part, (_, http), (_, grpc)) in listeners {
            weed.arg(format!("-{part}.port={}", http.port()));
            weed.arg(format!("-{part}.port.grpc={}", grpc.port()));
        }
        let process = start_server(&mut weed, || create_bucket(&url));
        Self { _process: process, url, _home: home }
    }

    /// Keeps the launch's notes in the bucket.
    pub fn store_for(&self, launch: Launch) -> Launch {
        Self::store_at(&self.url, launch)
    }

    /// The same for another endpoint. With all of these given, the client looks nowhere else.
    pub fn store_at(url: &str, launch: Launch) -> Launch {
        launch
            .env("MCP_MEMORY_PATH", format!("s3://{BUCKET}/team"))
            .env("AWS_ENDPOINT", url)
            .env("AWS_ALLOW_HTTP", "true")
            .env("AWS_REGION", REGION)
            .env("AWS_ACCESS_KEY_ID", KEY)
            .env("AWS_SECRET_ACCESS_KEY", SECRET)
            .env("AWS_EC2_METADATA_DISABLED", "true")
    }
}

fn create_bucket(url: &str) -> bool {
    let mut curl = Command::new(prerequisites::curl());
    curl.env_clear()
        .args([
            "-q",
            "--silent",
            "--fail",
            "--request",
            "PUT",
            "--user",
            &format!("{KEY}:{SECRET}"),
        ])
        .args(["--aws-sigv4", &format!("aws:amz:{REGION}:s3")])
        .args(["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD", &format!("{url}/{BUCKET}")]);
    Output::of(&mut curl, "").code == Some(0)
}
