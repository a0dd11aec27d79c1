use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
};

use ocmcp_memory::{EmbedderStatus, Error, Memory, Settings};

use crate::{World, learn, places, search};

#[tokio::test]
async fn a_download_with_the_wrong_checksum_is_refused_and_keywords_still_work() {
    let mirror = TcpListener::bind("127.0.0.1:0").unwrap();
    let hf_endpoint = format!("http://{}/", mirror.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in mirror.incoming().flatten() {
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .for_each(drop);
            stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 4\r\n\r\njunk").unwrap();
        }
    });
    let world = World::new();
    let memory = Memory::new(Settings { hf_endpoint, ..Settings::new(world.path("data")) });
    let error = memory.load_embedder().await.unwrap_err();
    assert!(
        matches!(&error, Error::ModelDownload { cause, .. } if cause.contains("checksum")),
        "{error}"
    );
    assert_eq!(memory.embedder_status(), EmbedderStatus::Unavailable { reason: error.in_full() });

    let app = world.project("app").await;
    let id = learn(&memory, &app, "marmalade").await;
    assert_eq!(places(&search(&memory, &app, "marmalade").await), [id]);
}
