//! Reads a client's message so that every request gets an answer. rmcp drops what it cannot parse,
//! and the client then waits for ever.

use rmcp::model::{ClientJsonRpcMessage, ErrorData};
use serde_json::{Value, json};

use super::envelope::{Envelope, Scanner};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub enum Incoming {
    Message(Box<ClientJsonRpcMessage>),
    /// It cannot be served, and this is the answer to send.
    Refused(Value),
    /// It cannot be served, and JSON-RPC forbids an answer.
    Dropped,
}

/// Mends `bytes` where their meaning is plain: a byte order mark, or half of a character.
pub fn read(bytes: &mut Vec<u8>) -> Incoming {
    let mut parsed = serde_json::from_slice(bytes);
    if parsed.is_err() {
        mend(bytes);
        parsed = serde_json::from_slice(bytes);
    }
    let has_id = || Scanner::of(bytes).finish().iter().any(|message| message.id.is_some());
    let error = match parsed {
        // rmcp takes a request for a notification when it cannot read the id.
        Ok(ClientJsonRpcMessage::Notification(_)) if has_id() => not_json_rpc(),
        Ok(message) => return Incoming::Message(Box::new(message)),
        Err(error) => explain(bytes, &error),
    };
    refuse(Scanner::of(bytes), error)
}

fn explain(bytes: &[u8], error: &serde_json::Error) -> ErrorData {
    if let Err(error) = std::str::from_utf8(bytes) {
        let at = error.valid_up_to();
        ErrorData::parse_error(
            format!("The message is not UTF-8 at byte {at}. Send it as UTF-8."),
            None,
        )
    } else if !error.is_data() {
        let why = format!(
            "The message cannot be read: {error}. Send valid JSON, nested at most 127 deep."
        );
        ErrorData::parse_error(why, None)
    } else if bytes.trim_ascii_start().starts_with(b"[") {
        ErrorData::invalid_request("MCP has no batches. Send each message by itself.", None)
    } else {
        not_json_rpc()
    }
}

fn not_json_rpc() -> ErrorData {
    let why = "The message is not a JSON-RPC request. Send `jsonrpc` as \"2.0\", a `method`, a string or a whole number as `id`, and any `params` as an object.";
    ErrorData::invalid_request(why, None)
}

/// What becomes of a message that cannot be served, once the scanner has seen all of it.
pub fn refuse(scanner: Scanner, error: ErrorData) -> Incoming {
    tracing::info!("refused a message: {}", error.message);
    let answer = |id: &Option<Value>| json!({ "jsonrpc": "2.0", "id": id, "error": error });
    match (scanner.is_batch, scanner.finish().as_slice()) {
        (_, []) => Incoming::Refused(answer(&None)),
        (true, batch) if batch.iter().any(awaits_answer) => {
            let requests = batch.iter().filter(|message| awaits_answer(message));
            Incoming::Refused(requests.map(|request| answer(&request.id)).collect())
        }
        (false, [request, ..]) if awaits_answer(request) => Incoming::Refused(answer(&request.id)),
        // The client has answered a request of ours, which must fail so that it does not wait.
        (false, [Envelope { id: Some(id), .. }, ..]) => match serde_json::from_value(id.clone()) {
            Ok(id) => Incoming::Message(ClientJsonRpcMessage::error(error, Some(id)).into()),
            Err(_) => Incoming::Dropped,
        },
        _ => Incoming::Dropped,
    }
}

/// Damage can hide an id, so a missing one alone does not make a message a notification.
fn awaits_answer(message: &Envelope) -> bool {
    match &message.method {
        Some(method) => message.id.is_some() || !method.starts_with("notifications/"),
        None => !message.has_outcome,
    }
}

/// Drops a byte order mark, and turns each lone surrogate into U+FFFD. JavaScript writes one when it
/// cuts a text in the middle of an emoji.
fn mend(bytes: &mut Vec<u8>) {
    const ESCAPE: usize = r"\u0000".len();
    if bytes.starts_with(BYTE_ORDER_MARK) {
        bytes.drain(..BYTE_ORDER_MARK.len());
    }
    let mut at = 0;
    while at < bytes.len() {
        at += match escaped_unit(bytes, at) {
            Some(0xd800..0xdc00)
                if matches!(escaped_unit(bytes, at + ESCAPE), Some(0xdc00..0xe000)) =>
            {
                2 * ESCAPE
            }
            Some(0xd800..0xe000) => {
                bytes[at..at + ESCAPE].copy_from_slice(br"\ufffd");
                ESCAPE
            }
            // In `\\ud83d` the second backslash starts no escape.
            _ if bytes[at] == b'\\' => 2,
            _ => 1,
        };
    }
}

/// The UTF-16 unit of the `\uXXXX` that starts here.
fn escaped_unit(bytes: &[u8], at: usize) -> Option<u16> {
    let digits = bytes.get(at..)?.strip_prefix(br"\u")?.get(..4)?;
    u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_unreadable_response_fails_our_request_and_is_not_answered() {
        let mut response = br#"{"jsonrpc":"2.0","result":{"n":NaN},"id":4}"#.to_vec();
        let Incoming::Message(message) = read(&mut response) else {
            panic!("it was not passed on")
        };
        let message = json!(message);
        assert_eq!((&message["id"], &message["error"]["code"]), (&json!(4), &json!(-32700)));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn mended_text_is_what_a_lossy_decoder_gives(units in prop::collection::vec(prop::sample::select(vec![0xd83d_u16, 0xde00, 0xe9, 0x5c, 0]), 0..8)) {
            // Zero stands for an escaped backslash and the letters `ud83d`.
            let plain = |unit: &u16| if *unit == 0 { r"\ud83d".encode_utf16().collect() } else { vec![*unit] };
            let written = |unit: &u16| if *unit == 0 { r"\\ud83d".into() } else { format!(r"\u{unit:04X}") };
            let mut bytes = format!("\"{}\"", units.iter().map(written).collect::<String>()).into_bytes();
            mend(&mut bytes);
            let expected = String::from_utf16_lossy(&Vec::from_iter(units.iter().flat_map(plain)));
            prop_assert_eq!(serde_json::from_slice::<String>(&bytes)?, expected);
        }

        #[test]
        fn a_request_with_damaged_params_is_served_or_answered_by_its_id(damage in prop::collection::vec(any::<u8>(), 0..6), at in 0..14_usize) {
            let params = br#"{"a":["b",{}]}"#;
            let start = br#"{"jsonrpc":"2.0","id":7,"method":"ping","params":"#;
            let mut bytes = [start, &params[..at], &damage, &params[at..], b"}"].concat();
            let id = match read(&mut bytes) {
                Incoming::Message(message) => json!(message.into_request().map(|(_, id)| id)),
                Incoming::Refused(answer) => answer["id"].clone(),
                Incoming::Dropped => Value::Null,
            };
            prop_assert_eq!(id, 7);
        }

        #[test]
        fn a_request_whose_id_is_hidden_by_damage_is_still_answered(damage in "[\\[\\]{}\":,\\\\]{0,3}", at in 0..14_usize, lost in 0..2_usize) {
            let params = r#"{"a":["b",{}]},"#;
            let (before, after) = (&params[..at], &params[at + lost..]);
            let text = format!(r#"{{"jsonrpc":"2.0","method":"ping","params":{before}{damage}{after}"id":7}}"#);
            prop_assert!(!matches!(read(&mut text.into_bytes()), Incoming::Dropped));
        }
    }
}
