//! The issues of one repository, served on loopback as GitHub's REST API documents them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

pub const TOKEN: &str = "token-for-tests";
const ISSUES: &str = "/api/v3/repos/acme/shop/issues";

/// What happens at the next request to create an issue.
pub enum Mishap {
    Refused,
    /// The answer is 502, and nothing was created.
    Lost,
    /// The answer is 502, but the issue was created.
    AnswerLost,
    /// The issue is created, and no answer comes.
    Silence,
    /// Somebody else creates the same issue just before.
    Race,
    /// The token has no push access.
    LabelDropped,
}

#[derive(Default)]
pub struct Repository {
    pub issues: Vec<Value>,
    pub mishap: Option<Mishap>,
    pub requests: usize,
    unanswered: Vec<Request>,
}

pub struct GitHub {
    pub api: String,
    repository: Arc<Mutex<Repository>>,
    server: Arc<Server>,
}

impl Repository {
    pub fn open(&mut self, mut issue: Value) -> Value {
        let number = self.issues.len() + 1;
        let labels = issue["labels"].as_array().into_iter().flatten();
        issue["labels"] = labels.map(|name| json!({"name": name})).collect();
        issue["number"] = number.into();
        issue["state"] = "open".into();
        issue["html_url"] = format!("https://github.example/acme/shop/issues/{number}").into();
        self.issues.push(issue.clone());
        issue
    }

    fn create(&mut self, mut issue: Value) -> Option<(u16, Value)> {
        let gateway = (502, json!({"message": "Server Error"}));
        match self.mishap.take() {
            Some(Mishap::Refused) => return Some((422, json!({"message": "Validation Failed"}))),
            Some(Mishap::Lost) => return Some(gateway),
            Some(mishap @ (Mishap::AnswerLost | Mishap::Silence)) => {
                self.open(issue);
                return matches!(mishap, Mishap::AnswerLost).then_some(gateway);
            }
            Some(Mishap::Race) => drop(self.open(issue.clone())),
            Some(Mishap::LabelDropped) => issue["labels"] = json!([]),
            None => {}
        }
        Some((201, self.open(issue)))
    }

    /// A page, newest first, and the number of the next.
    fn list(&self, query: &str) -> (Value, Option<usize>) {
        let query: HashMap<_, _> = query.split('&').filter_map(|it| it.split_once('=')).collect();
        let number = |name, usual| query.get(name).map_or(usual, |it| it.parse().unwrap());
        let (size, page): (usize, usize) = (number("per_page", 30), number("page", 1));
        let state = query.get("state").copied().unwrap_or("open");
        let is_listed = |issue: &&Value| {
            let has = |label| issue["labels"].as_array().unwrap().contains(&json!({"name": label}));
            (state == "all" || issue["state"] == state) && query.get("labels").is_none_or(has)
        };
        let mut rest = self.issues.iter().rev().filter(is_listed).skip((page - 1) * size);
        (rest.by_ref().take(size).cloned().collect(), rest.next().map(|_| page + 1))
    }

    fn serve(&mut self, mut request: Request, origin: &str) {
        self.requests += 1;
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let header = |name| request.headers().iter().find(|it| it.field.equiv(name));
        let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
        let index = path.strip_prefix(ISSUES).and_then(|it| it.get(1..)?.parse::<usize>().ok());
        let mut link = None;
        let (status, answer) = match (request.method().as_str(), index) {
            _ if header("User-Agent").is_none() => (403, json!({"message": "No User-Agent"})),
            _ if header("Authorization")
                .is_none_or(|it| it.value != format!("Bearer {TOKEN}").as_str()) =>
            {
                (401, json!({"message": "Bad credentials"}))
            }
            ("GET", None) if path == ISSUES => {
                let (issues, next) = self.list(query);
                link =
                    next.map(|page| format!("<{origin}{path}?{query}&page={page}>; rel=\"next\""));
                (200, issues)
            }
            ("POST", None) if path == ISSUES => match self.create(body) {
                Some(answer) => answer,
                None => return self.unanswered.push(request),
            },
            ("GET" | "PATCH", Some(number)) if number <= self.issues.len() => {
                let issue = self.issues[number - 1].as_object_mut().unwrap();
                issue.extend(body.as_object().cloned().unwrap_or_default());
                (200, issue.clone().into())
            }
            _ => (404, json!({"message": "Not Found"})),
        };
        let mut response = Response::from_string(answer.to_string()).with_status_code(status);
        link.into_iter()
            .for_each(|link| response.add_header(Header::from_bytes("Link", link).unwrap()));
        let _ = request.respond(response);
    }
}

impl GitHub {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let origin = format!("http://{}", server.server_addr());
        let github = Self { api: format!("{origin}/api/v3/"), repository: Arc::default(), server };
        let (server, repository) = (Arc::clone(&github.server), Arc::clone(&github.repository));
        thread::spawn(move || {
            server.incoming_requests().for_each(|it| repository.lock().unwrap().serve(it, &origin));
        });
        github
    }

    pub fn repository(&self) -> MutexGuard<'_, Repository> {
        self.repository.lock().unwrap()
    }

    pub fn count(&self) -> usize {
        self.repository().issues.len()
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
