//! A scripted System One server on loopback.

use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Map, Value, json};
use tiny_http::{Header, Response, Server};

use super::Dir;

/// A request that the server got.
#[derive(Clone, Debug)]
pub struct Seen {
    pub text: String,
    pub json: Value,
    /// With lower-case names.
    pub headers: Vec<(String, String)>,
    /// How many came before it.
    pub number: usize,
}

pub enum Reply {
    Http {
        status: u16,
        headers: Vec<(&'static str, String)>,
        body: String,
    },
    /// The connection stays open, and nothing comes.
    Never,
}

pub struct Provider {
    pub endpoint: String,
    seen: Arc<Mutex<Vec<Seen>>>,
    server: Arc<Server>,
}

impl Provider {
    /// Starts a server and makes it the provider of the user of `dir`.
    pub fn start(dir: &Dir, script: impl Fn(&Seen) -> Reply + Send + Sync + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let endpoint = format!("http://{}/v1/systemone", server.server_addr());
        dir.config().write(
            "config.toml",
            format!("[instinct]\nendpoint = \"{endpoint}\"\nmodel = \"scripted\"\n"),
        );
        let (seen, script) = (Arc::new(Mutex::new(Vec::<Seen>::new())), Arc::new(script));
        let (listener, log, ignored) =
            (Arc::clone(&server), Arc::clone(&seen), Arc::new(Mutex::new(Vec::new())));
        thread::spawn(move || {
            for mut request in listener.incoming_requests() {
                let text = std::io::read_to_string(request.as_reader()).unwrap();
                let header = |header: &Header| {
                    (header.field.to_string().to_lowercase(), header.value.to_string())
                };
                let mut log = log.lock().unwrap();
                let (json, headers) = (
                    serde_json::from_str(&text).unwrap(),
                    request.headers().iter().map(header).collect(),
                );
                let seen = Seen { json, text, headers, number: log.len() };
                log.push(seen.clone());
                let (script, ignored) = (Arc::clone(&script), Arc::clone(&ignored));
                thread::spawn(move || match script(&seen) {
                    Reply::Never => ignored.lock().unwrap().push(request),
                    Reply::Http { status, headers, body } => {
                        let mut response = Response::from_string(body).with_status_code(status);
                        for (name, value) in headers {
                            response.add_header(Header::from_bytes(name, value).unwrap());
                        }
                        let _ = request.respond(response);
                    }
                });
            }
        });
        Self { endpoint, seen, server }
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl Reply {
    pub fn status(status: u16, body: impl ToString) -> Self {
        Self::Http { status, headers: Vec::new(), body: body.to_string() }
    }
}

impl Seen {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    pub fn state(&self) -> &str {
        self.json["state"].as_str().unwrap()
    }

    /// Answers each question, by its id, with a probability, an option or a level's index.
    pub fn answer(&self, value: impl Fn(&str) -> Value) -> Reply {
        let answer = |(id, question): (&String, &Value)| {
            let kind = question["type"].as_str().unwrap();
            (id.clone(), json!({"type": kind, kind: value(id)}))
        };
        let answers: Map<_, _> =
            self.json["questions"].as_object().unwrap().iter().map(answer).collect();
        Reply::status(
            200,
            json!({"answers": answers, "usage": {"input_tokens": 10, "output_tokens": 1, "cost": 0.5}}),
        )
    }
}
